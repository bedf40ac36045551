from playwright.sync_api import expect


def test_training_is_cancelled_run_again_and_played(page):
    page.goto("/")
    page.get_by_role("button", name="Watch the grid straighten").click()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Run again").click()
    expect(page.get_by_role("radio", name="4 Train")).to_be_checked(timeout=120_000)

    training = page.locator(".st-key-walk_step_4")
    expect(training.locator(".slider-group")).to_contain_text("After 0 steps")
    moment = training.locator(".slider-group > .slider-label")
    training.locator(".updatemenu-button").click()
    expect(moment).not_to_contain_text("After 0 steps")

    page.get_by_role("radio", name="5 Graph").click()
    expect(page.locator(".st-key-walk_step_5")).to_contain_text("Recovered: Z1 → Z2.")
    expect(page.get_by_text("up to scale")).to_have_count(0)

    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("radio", name="5 Unmix")).to_be_checked()
