"""Noticing that this process has been suspended, which makes nonsense of a solver's clock."""

import threading
import time

BEAT = 0.25


class SuspensionDetector:
    def __init__(self, tolerance: float) -> None:
        self.tolerance = tolerance
        self._beat, self._woke = time.monotonic(), 0.0
        threading.Thread(target=self._keep_time, name="suspension", daemon=True).start()

    def missed_since(self, moment: float) -> bool:
        # The caller may have woken before our thread has.
        return time.monotonic() - self._beat > self.tolerance or self._woke > moment

    def _keep_time(self) -> None:
        while True:
            time.sleep(BEAT)
            if (now := time.monotonic()) - self._beat > self.tolerance:
                self._woke = now
            self._beat = now
