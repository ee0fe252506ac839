"""Headless Firefox, driven over Marionette, with the few methods of a Playwright page that tests use on both."""

import base64
import json
import os
import shutil
import tempfile
from contextlib import contextmanager

from marionette_driver import By
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
}
KEYS = {
    "Enter": Keys.ENTER,
    "Space": Keys.SPACE,
    "Escape": Keys.ESCAPE,
    "ArrowDown": Keys.ARROW_DOWN,
    "End": Keys.END,
}


def firefox():
    """The program that $FIREFOX names, or the first on PATH."""
    found = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
    assert found, "these tests need Firefox: install it (apt install firefox-esr), or set FIREFOX to its path"
    return os.path.realpath(found)


class FirefoxPage:
    def __init__(self, driver):
        self.driver = driver

    def goto(self, url):
        self.driver.navigate(url)

    def evaluate(self, expression):
        """In the page's own scope."""
        return json.loads(
            self.driver.execute_script(f"return JSON.stringify({expression}) ?? 'null'", sandbox=None)
        )

    def click(self, selector):
        self.driver.find_element(By.CSS_SELECTOR, selector).click()

    def press(self, selector, key):
        self.driver.find_element(By.CSS_SELECTOR, selector).send_keys(KEYS.get(key, key))

    def set_viewport_size(self, size):
        self.driver.set_window_rect(**size)

    def emulate_media(self, color_scheme):
        self.driver.set_pref(
            "layout.css.prefers-color-scheme.content-override", ["dark", "light"].index(color_scheme)
        )

    def screenshot(self):
        return self.driver.screenshot(format="binary", full=False)

    def pdf(self):
        return base64.b64decode(self.driver._send_message("WebDriver:Print", {}, key="value"))


@contextmanager
def open_firefox():
    with tempfile.TemporaryDirectory() as folder:
        log = os.path.join(folder, "gecko.log")  # Marionette deletes whatever is at this path, even /dev/null
        driver = Marionette(
            bin=firefox(), port=0, headless=True, prefs=OFFLINE, gecko_log=log, startup_timeout=180
        )
        try:
            driver.start_session()
            yield FirefoxPage(driver)
        finally:
            driver.cleanup()
