"""The page, in Chromium."""

import dataclasses
import json
import re
import runpy
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import kostky
from kostky.envs import catalog

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
PATIENCE_MS = 300_000  # a first use compiles
PHONE = {"width": 360, "height": 740}
SHORT = {"target": 5, "rounds": 1, "parts": 1}
SHORTER = {"deset_tisic": {"target": 50, "minimum": 0, "keep": "choose"}, "machacek": {"target": 1}}
MARKUP = '<img src="x" id="markup">'

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="the tests of the page need chromium on the PATH")
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--no-first-run", *OFFLINE])


@pytest.fixture
def page(browser, client):
    """No test may raise an error in the page, or have it ask anyone but the server."""
    faults, address = [], str(client.base_url)
    with browser.new_context(base_url=address, reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: address in request.url or faults.append(request.url))
        yield context.new_page()
    assert not faults


@pytest.fixture
def pig_of_a_user(monkeypatch):
    monkeypatch.setattr(catalog, "_registered", {})
    monkeypatch.setattr(kostky, "register_game", catalog.add)
    runpy.run_path(str(Path(__file__).parents[3] / "examples" / "two_dice_pig.py"))
    return catalog.find_rules("two_dice_pig")


def visit(page, table, address=""):
    page.goto(f"/#table={table.rpartition('/')[2]}{address}")
    expect(page.locator(".board")).to_be_visible()


def start(page, game, **options):
    page.goto("/")
    page.click(f"[data-game={game}]")
    page.click("summary:text('Options')")
    for name, value in options.items():
        page.fill(f"[name={name}]", str(value))
    page.get_by_role("button", name="Start").click()


def press(page, target):
    """Click, and wait until the board has changed."""
    revision = page.locator(".board").get_attribute("data-revision")
    target.click()
    expect(page.locator(".board")).not_to_have_attribute("data-revision", revision)


def finish(page, choose=lambda page: page.locator("[data-action]").last):
    while not page.locator(".result").count():
        if page.locator("[data-action]").count():
            press(page, choose(page))
        else:
            page.keyboard.press("s")
            page.locator("[data-action], .result").first.wait_for()


def hinted(page):
    page.get_by_role("button", name="Hint").click()
    return page.locator(".best").first


def test_every_game_is_played_to_its_end_at_a_phones_width(page, client):
    def choose(page):
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], name
        return page.locator("[data-action]").nth(client.view(table)["length"] % page.locator("[data-action]").count())

    page.set_viewport_size(PHONE)
    for name in catalog.BUILT_IN:  # in one page, since opening it costs more than a game
        rules = catalog.find_rules(name)
        options = {key: value for key, value in SHORT.items() if key in rules.options.model_fields}
        table = client.start(name, **options | SHORTER.get(name, {}))
        visit(page, table)
        expect(page.locator("h1")).to_contain_text(rules.title)
        finish(page, choose)
        scores = [str(seat["score"]).replace("-", "−") for seat in client.view(table)["position"]["seats"]]
        expect(page.locator(".score")).to_have_text([re.compile(f"^{score}([+−].*)?$") for score in scores])


def test_hints_alone_lead_through_a_coached_game_of_severska_baba(page):
    start(page, "severska_baba", target=5, seed=1)
    expect(page.locator(".chart")).to_be_visible()
    expect(page.locator("[data-action=throw]")).to_contain_text("Throw your dice")
    finish(page, hinted)
    expect(page.locator(".split")).to_contain_text(re.compile(r"Luck[+−]\d.*Your mistakes\+0\.0%"))


def test_a_mistake_is_priced_and_taken_back(page):
    start(page, "jednicka", target=2, seed=0)
    press(page, page.locator("[data-action=throw]"))
    expect(page.locator("[data-action=stop]")).to_be_visible()
    press(page, page.locator("[data-action=throw]"))
    expect(page.locator(".remark")).to_have_text("Throw cost 14.3% of a win. Stop was best.")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".tally")).to_have_text("0 mistakes in 0 choices, and 1 taken back")
    page.get_by_role("button", name="Inspector").click()
    expect(page.locator(".inspector tbody tr")).to_have_text(["stop100%100.00%best", "throw·85.71%14.3"])


def at_first_dice(page, client, game, seed, **options):
    table = client.start(game, seed=seed, **options)
    if client.view(table)["due"] == "person":
        client.change(table, "move", "throw")
    view = client.change(table, "advance").json()
    visit(page, table)
    return table, [die["face"] for die in view["position"]["dice"][-1]["dice"]]


def last_action(client, table):
    return [event["action"] for event in client.view(table)["events"] if event["action"] and not event["seat"]][-1]


def test_dice_are_kept_by_pointing_or_by_keys_and_a_figure_is_taken_on_the_sheet(page, client):
    table, faces = at_first_dice(page, client, "vrhcaby", 4)
    assert faces == [2, 2, 2, 5, 6, 6]
    for place in (1, 2, 3, 4):
        page.get_by_role("button", name=f"Die {place}:").click()
    press(page, page.locator(".meant"))
    assert last_action(client, table) == "rethrow:56"
    for key in "12345":
        page.keyboard.press(key)
    page.keyboard.press("Enter")
    expect(page.locator(".counter")).to_have_text("6 / 6")
    assert len(client.view(table)["events"][-1]["dice"]) == 1
    press(page, page.locator(".sheet").get_by_role("button", name="score twos"))
    assert last_action(client, table) == "score:twos"


def test_a_rune_and_a_claim_are_chosen_by_pointing(page, client):
    table, _ = at_first_dice(page, client, "severska_baba", 0)
    page.get_by_role("button", name=re.compile(r"Die \d: fehu")).first.click()
    press(page, page.locator(".meant"))
    assert last_action(client, table) == "save:fehu"

    table, (low, high) = at_first_dice(page, client, "machacek", 0)
    press(page, page.locator(f".at-hand[data-action='claim:{high}{low}']"))
    assert last_action(client, table) == f"claim:{high}{low}"


def test_a_double_click_or_a_second_tab_moves_once_and_a_reload_keeps_the_game(page, client):
    table = client.start("mary", ["person"])
    second_tab = page.context.new_page()
    visit(second_tab, table)
    visit(page, table)
    press(page, page.locator("[data-action=throw]"))
    page.locator("[data-action=throw]").dispatch_event("click", {"detail": 2})  # however late the second click comes
    second_tab.locator("[data-action=throw]").dispatch_event("click")
    expect(second_tab.locator("#alert")).to_contain_text("another tab")
    expect(second_tab.locator(".counter")).to_have_text("2 / 2")
    page.locator("[data-action=throw]").dblclick()
    expect(page.locator(".counter")).to_have_text("4 / 4")
    page.reload()
    expect(page.locator(".counter")).to_have_text("4 / 4")


def test_a_watched_game_goes_on_by_itself_and_its_replay_can_be_stepped_through(page, client, tmp_path):
    visit(page, client.start("mary", ["random", "random"]))
    expect(page.locator(".move-list li")).not_to_have_count(0)
    page.get_by_role("button", name="Skip to the end").click()
    expect(page.locator(".counter")).to_have_text("24 / 24")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    replay = json.loads(Path(download.value.path()).read_text())

    (tmp_path / "damaged.json").write_text("{")
    page.set_input_files("[type=file]", tmp_path / "damaged.json")
    expect(page.locator("#alert")).to_contain_text("cut short")
    expect(page.locator(".counter")).to_have_text("24 / 24")

    (tmp_path / "game.json").write_text(json.dumps(replay | {"seats": [MARKUP, "\ud800"]}))
    page.set_input_files("[type=file]", tmp_path / "game.json")
    expect(page.locator(".counter")).to_have_text("0 / 24")
    page.get_by_role("button", name="Step forward").click()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".counter")).to_have_text("2 / 24")
    expect(page.locator(".rows .die")).to_have_attribute("aria-label", str(replay["moves"][1][0]))
    expect(page.locator(".who strong").first).to_have_text(MARKUP)
    assert not page.locator("#markup").count()


def test_a_users_game_needs_no_scene_and_its_words_stay_text(page, pig_of_a_user):
    catalog.add(dataclasses.replace(pig_of_a_user, title=MARKUP, manual=f"{MARKUP} ![](x.png) [a](javascript:void(0))"))
    start(page, "two_dice_pig", target="soon", seed=0)
    expect(page.locator("dialog .error")).to_contain_text("must be a whole number from 1 to 1,000")
    expect(page.locator(".rules")).to_contain_text(MARKUP)
    assert not page.locator("#markup, .rules img, .rules [href^=javascript]").count()
    page.fill("[name=target]", "2")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(MARKUP)
    finish(page)
    expect(page.locator(".rows .die")).to_have_count(2)
