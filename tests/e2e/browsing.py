"""Walks the dashboard in a real browser. With $SCREENSHOTS set to a folder, `Page.look` keeps
pictures of each page there."""
import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service

from support import wait_for

AWKWARD = ["<img src=x onerror=alert(1)>", "a|b `c` \\| **d** [e](f)", "@team #12 </details>"]
DESK, PHONE = 1280, 390
UNNAMED_CONTROLS = """
return [...document.querySelectorAll("a, button, input, select, textarea")].filter((each) =>
  !each.textContent.trim() && !each.ariaLabel && !each.labels?.length && !each.title
).map((each) => each.outerHTML)
"""


def start_chromium(profile):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-dev-shm-usage",
        "--window-size=1280,900",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"--user-data-dir={profile}",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def find(browser, selector):
    return wait_for(lambda: browser.find_elements("css selector", selector), selector)


def shows(browser, text):
    return wait_for(lambda: text in browser.execute_script("return document.body.innerText"), text)


def console_errors(browser):
    """Those since the last call."""
    return [entry["message"] for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]


class Page:
    def __init__(self, browser, server):
        self.browser, self.server = browser, server
        browser.get("about:blank")
        browser.execute_cdp_cmd("Network.clearBrowserCookies", {})
        self.emulate(DESK, "light")
        console_errors(browser)

    def emulate(self, width, theme, height=900):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def open(self, path):
        self.browser.get(self.server.url + path)
        return self

    def sign_in(self, token=None):
        self.open("/session").type("#token", f"{token or self.server.admin}\n")
        self.shows("Sign out")
        return self

    @property
    def address(self):
        return self.browser.current_url.removeprefix(self.server.url)

    @property
    def text(self):
        return self.run("return document.body.innerText")

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def find(self, selector):
        return find(self.browser, selector)

    def texts(self, selector):
        """As they are now, without waiting."""
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.innerText)"
        return self.run(script, selector)

    def shows(self, text):
        shows(self.browser, text)

    def click(self, selector, text=""):
        """The first that has the text."""

        def attempt():
            try:
                for element in self.browser.find_elements("css selector", selector):
                    if text in element.text and element.is_enabled():
                        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
                        element.click()
                        return True
            except StaleElementReferenceException:
                return False

        wait_for(attempt, f"{selector} with {text!r}")

    def type(self, selector, text):
        field = self.find(selector)[0]
        field.clear()
        field.send_keys(text)

    def confirm(self):
        self.browser.switch_to.alert.accept()

    def allow_late_polls(self, route, status):
        """Call it after a step that takes away what a page polls for, such as a sign-out. A poll
        may be under way at that moment, and is rightly refused. Any other error fails."""
        for error in console_errors(self.browser):
            assert route in error and f"status of {status}" in error, error

    def settle(self):
        self.browser.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )

    def look(self, name):
        """Checks that each control has a name, and that a phone need not scroll sideways."""
        wait_for(lambda: not self.texts(".loading"), "the page to load")
        assert self.run(UNNAMED_CONTROLS) == []
        folder = os.environ.get("SCREENSHOTS")
        for width, theme in ((PHONE, "light"), (DESK, "dark"), (DESK, "light")):
            self.emulate(width, theme)
            self.settle()
            root = "document.documentElement"
            wait_for(
                lambda: self.run(f"return {root}.scrollWidth <= {root}.clientWidth"),
                f"{name} to fit {width} pixels",
            )
            if folder:
                self.emulate(width, theme, min(2400, self.run(f"return {root}.scrollHeight")))
                self.settle()
                self.browser.save_screenshot(str(Path(folder) / f"{name}-{width}-{theme}.png"))
        self.emulate(DESK, "light")
