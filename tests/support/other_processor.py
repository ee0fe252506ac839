"""`python other_processor.py MODEL worker ...` is solverbench on a machine whose /proc/cpuinfo names that model."""

import re
import sys

from solverbench.cli.main import main
from solverbench_worker.machine import hardware

if __name__ == "__main__":
    model, setting = sys.argv.pop(1), hardware.setting

    def as_elsewhere(path, *root):
        text = setting(path, *root)
        if path == "proc/cpuinfo":
            return f"model name: {model}\n" + re.sub(r"(?m)^(cpu family|model)\s*:.*", "", text)
        return text

    hardware.setting = as_elsewhere
    main(prog_name="solverbench")
