import os
import shutil
import threading

import pytest

import skillbench
from skillbench.commands.view import ReviewApp
from skillbench.viewer.server import listen

STARTED = "html[data-theme], html:not(:has(script[type=module]))"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


def unavailable(why):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(why)


# Playwright runs an event loop in this thread, so it has to stop before another module's tests start theirs.
@pytest.fixture(scope="module")
def browser():
    executable = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if not executable:
        unavailable("No Chromium is on PATH.")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        unavailable("Playwright is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET)


def patient_page(context):
    """Return a page that, after each load, waits until its script has got its storage and drawn it."""
    page = context.new_page()

    def patient(navigate):
        def navigate_and_wait(*arguments, **options):
            response = navigate(*arguments, **options)
            page.wait_for_selector(STARTED, state="attached")
            return response

        return navigate_and_wait

    page.goto = patient(page.goto)
    page.reload = patient(page.reload)
    return page


@pytest.fixture
def page(browser):
    """Fails the test if a script throws."""
    errors = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(10_000)
        context.on("weberror", lambda error: errors.append(error.error))
        yield patient_page(context)
    assert not errors


@pytest.fixture
def other_page(browser):
    """A page in a colleague's browser, which shares no storage with `page`."""
    with browser.new_context() as context:
        context.set_default_timeout(10_000)
        yield patient_page(context)


@pytest.fixture
def show(page, tmp_path):
    """Opens HTML as a local file."""

    def show(html, place="", name="page.html"):
        (tmp_path / name).write_text(html, encoding="utf-8")
        page.goto((tmp_path / name).as_uri() + place)
        return page

    return show


@pytest.fixture
def serve():
    servers = []

    def serve(folder, port=0):
        servers.append(server := listen(ReviewApp(skillbench.report(folder)), port))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()
