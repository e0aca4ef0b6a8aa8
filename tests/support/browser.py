"""Opens the pages of `numatrace html` in a headless Chromium, and uses them as a reader would."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import harness

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-smooth-scrolling""".split()
# The page removes its status line once it is drawn, and puts a failure there in bold.
DRAWN = """
const done = arguments[0], status = document.getElementById('status');
const look = () => (!status?.isConnected || status.querySelector('strong')) && done(performance.now());
new MutationObserver(look).observe(document.body, {childList: true, subtree: true});
look();
"""
AFTER_A_FRAME = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"


def write_page(directory, *options, path="page.html"):
    harness.run(harness.NUMATRACE, "html", directory, "-o", path, *options, timeout=1800)
    return Path(path).resolve()


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def command(self, name, **parameters):
        return self.driver.execute_cdp_cmd(name, parameters)

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def resize(self, width):
        self.command("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1,
                     mobile=False)
        self.driver.execute_async_script(AFTER_A_FRAME)

    def open(self, path, dark=False):
        """Gives the seconds until the page was on the screen."""
        self.command("Emulation.setEmulatedMedia",
                     features=[{"name": "prefers-color-scheme", "value": "dark" if dark else "light"}])
        self.driver.get(path.as_uri())
        self.driver.execute_async_script(DRAWN)
        return self.driver.execute_async_script(AFTER_A_FRAME) / 1000

    def complaints(self):
        """What the browser has logged since the last call: exceptions, bad numbers, refused requests."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def element(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        return self.evaluate("[...document.querySelectorAll(arguments[0])].map(found => found.textContent)",
                             selector)

    def text(self, selector):
        return " ".join(self.texts(selector))

    def table(self, name):
        """Its rows, each by the titles of the columns."""
        titles, cells = self.texts(f"#{name}-table th"), self.texts(f"#{name}-table td")
        return [dict(zip(titles, cells[start:])) for start in range(0, len(cells), len(titles) or 1)]

    def control(self, key):
        """Brought to the middle of the screen, clear of the bar at its top."""
        control = self.element(f'[data-key="{key}"]')
        self.evaluate("arguments[0].scrollIntoView({block: 'center'})", control)
        return control

    def click(self, key):
        self.control(key).click()

    def pick(self, key, option):
        from selenium.webdriver.support.select import Select

        Select(self.control(key)).select_by_visible_text(option)

    def press(self, *keys):
        """Sends characters, or keys by name such as "ENTER", to whatever has the focus."""
        from selenium.webdriver import ActionChains, Keys

        ActionChains(self.driver).send_keys(*(getattr(Keys, key, key) for key in keys)).perform()

    def mouse(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.driver, duration=0)

    def wait_until(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.driver, 60, poll_frequency=0.05).until(lambda _: condition())

    def focus(self):
        return self.evaluate("document.activeElement.dataset.key")


@contextmanager
def chromium():
    """Skips the test if Chromium, its driver or Selenium is absent."""
    program, driver_program = harness.need("chromium"), harness.need("chromedriver")
    webdriver = pytest.importorskip("selenium.webdriver", reason="python3-selenium is not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=webdriver.chrome.service.Service(driver_program), options=options)
    try:
        driver.set_script_timeout(120)
        browser = Browser(driver)
        browser.resize(1280)
        yield browser
    finally:
        driver.quit()
