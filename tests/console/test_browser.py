"""In a real Chromium. With JUDDER_TEST_SCREENSHOTS, it leaves a picture of each page there."""

import os

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from judder.console.accounts import Accounts
from judder.evaluation.rig import program
from support import WebPlant

HOSTILE = "<img src=x onerror=alert(1)>\"'"
expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def page(browser):
    problems = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: problems.append(error))
        tab.on("dialog", lambda dialog: problems.append(dialog.message))
        tab.on(
            "request",
            lambda r: (
                r.url.startswith(("http://127.0.0.1", "data:", "blob:")) or problems.append(r.url)
            ),
        )
        yield tab
    assert not problems


def picture(page, name):
    if folder := os.environ.get("JUDDER_TEST_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


@pytest.mark.parametrize("mode", ["embedded", "fleet"])
def test_an_operator_names_a_novel_alert_by_keyboard_and_another_motor_knows_it(
    request, page, start_judder, tmp_path, mode
):
    settings = {"data_dir": tmp_path / "data", "learn_windows": 20, "settle_hours": 0}
    if mode == "fleet":
        settings = request.getfixturevalue("fleet_settings")
        start_judder("worker", **settings)
    url = f"http://127.0.0.1:{start_judder('serve', **settings).port}"
    plant = WebPlant(httpx.Client(base_url=url, trust_env=False, timeout=30))
    page.goto(f"{url}/inbox")
    expect(page.get_by_text("Nothing awaits a label")).to_be_visible()
    for motor in ("pump", "fan"):
        plant.run(motor, 21)
    plant.run("pump", 12, "faulty_bearing")

    expect(page.locator(".js-plotly-plot")).to_have_count(4)
    expect(page.get_by_text("impacts at 3.6x shaft speed")).to_be_visible()
    page.get_by_label("What is it?").focus()
    page.keyboard.type("outer race\n")
    expect(page.get_by_text("Nothing awaits a label")).to_be_visible()

    page.get_by_role("link", name="Fleet").click()
    plant.run("fan", 6, "faulty_bearing")
    expect(page.get_by_role("row").filter(has_text="fan")).to_contain_text("outer race")


def test_every_page_works_on_a_tablet_and_shows_users_text_as_text(page, console, web, tmp_path):
    web.post(
        f"alerts/{web.alert('pump-1', 'unbalance')}/label",
        outcome="fault",
        name=HOSTILE,
        note=HOSTILE,
    )
    for motor in ("pump-2", HOSTILE):
        web.alert(motor, "faulty_bearing")
    web.run("fan-1", 8)
    Accounts(console.context.desk.registry.store).set_user("admin", "admin", "a long password")
    page.set_viewport_size({"width": 820, "height": 1100})

    def visit(link, name):
        page.get_by_role("link", name=link).first.click()
        page.wait_for_load_state("networkidle")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert not page.locator("main img").count()
        picture(page, name)

    def press(button, outcome):
        page.get_by_role("button", name=button).first.click()
        expect(page.locator("#toast")).to_contain_text(outcome)

    page.goto(f"{console.url}/inbox")
    picture(page, "login")
    page.get_by_label("Name").fill("admin")
    page.get_by_label("Password").fill("a long password")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Inbox")).to_be_visible()

    visit("Inbox", "inbox")
    press("Acknowledge", "Acknowledged")
    press("Normal for these motors", "Labelled 2 alerts as normal")
    press("Undo", "Undid")
    visit("Novel condition", "alert")
    visit("Alerts", "alerts")
    visit("Faults", "faults")
    page.get_by_text("10 shots").click()
    press("Remove", "Removed a shot")
    page.get_by_label("New name").fill("unbalance")
    press("Rename", "Renamed")
    visit("History", "history")
    visit("Fleet", "fleet")
    page.get_by_label("Search motors").fill("onerror")
    expect(page.locator("tbody tr")).to_have_count(1)
    visit(HOSTILE, "motor")
    page.get_by_label("Machine class").select_option("large-rigid")
    press("Save", "Changed")
    page.get_by_label("Pause alerts until").fill("2099-01-01T08:00")
    press("Pause", "Changed paused until")
    expect(page.get_by_text("nothing is learned")).to_be_visible()
    visit("Settings", "settings")
    (tmp_path / "motors.csv").write_text("motor,area\npump-1,Kiln\n")
    page.get_by_label("The edited file").set_input_files(tmp_path / "motors.csv")
    page.get_by_role("button", name="Dry run").click()
    expect(page.locator("#imported")).to_contain_text("pump-1: area → Kiln")
