"""Start the course as a learner does, and drive it in Chromium."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import expect, sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = os.environ.get("RUNTWICE_BROWSER") or next(filter(None, map(shutil.which, NAMES)), None)

expect.set_options(timeout=30_000)


@contextmanager
def started(folder: Path):
    """`runtwice start`. Yields the address that it prints, and its process."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    log = folder.with_name("start.log")
    command = [sys.executable, "-m", "runtwice", "start", folder, "--no-browser", f"--port={port}"]
    with log.open("wb") as output:
        server = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT)
    try:
        for _ in range(600):
            text = log.read_text("utf-8")
            if found := re.search(r"http://127\.0\.0\.1:\d+/\S*token=\w+", text):
                break
            assert server.poll() is None, text
            time.sleep(0.1)
        yield found[0], server
    finally:
        server.terminate()
        server.wait(30)


@contextmanager
def opened(address: str, height: int = 900):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield Lab(browser.new_page(viewport={"width": 1280, "height": height}), address)
        browser.close()


class Lab:
    def __init__(self, page, address):
        self.page, self.address, self.requests = page, address, []
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, path=None):
        """With no path, the page that `start` opens."""
        root, token = re.match(r"(http://[^/]+).*(token=\w+)", self.address).groups()
        self.page.goto(f"{root}/lab/tree/{path}?{token}&reset" if path else self.address)
        self.wait_until_idle()

    def wait_until_idle(self):
        expect(self.page.locator("#jp-main-statusbar")).to_contain_text("| Idle")

    def cell(self, text):
        cells = self.page.locator(".jp-NotebookPanel:not(.lm-mod-hidden) .jp-CodeCell")
        return cells.filter(has=self.page.locator(".cm-content", has_text=text)).first

    def run(self, cell, source=None):
        """Run a cell, first typing new source into it, and wait until it has finished."""
        prompt = cell.locator(".jp-InputPrompt")
        cell.locator(".cm-content").click()
        before = prompt.inner_text()
        if source:
            self.page.keyboard.press("ControlOrMeta+a")
            self.page.keyboard.insert_text(source)
        self.page.keyboard.press("Control+Enter")
        if not source or source.split()[0] in cell.inner_text():
            expect(prompt).not_to_have_text(before)
            expect(prompt).to_have_text(re.compile(r"\[\d+\]"))

    def menu(self, *labels):
        self.page.locator(".lm-MenuBar-itemLabel", has_text=labels[0]).click()
        for label in labels[1:]:
            self.page.locator(".lm-Menu-itemLabel").get_by_text(label, exact=True).click()

    def screenshot(self, name, element=None):
        if folder := os.environ.get("RUNTWICE_SCREENSHOTS"):
            (element or self.page).screenshot(path=Path(folder, f"{name}.png"))
