from playwright.sync_api import expect


def test_break_see_the_failure_and_repair(page):
    def button(name):
        return page.get_by_role("button", name=name).first

    page.goto("/assumptions")
    expect(page.get_by_text("The model meets them all")).to_be_visible()
    button("Change only its noise").click()
    expect(button("No lost direction at Z4: fails")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".js-plotly-plot").get_by_text("The witness")).to_be_visible()
    page.get_by_role("tab", name="Prediction and outcome").click()
    expect(page.get_by_text("recovery found the rival model")).to_be_visible()

    button("No lost direction at Z4: fails").click()
    expect(page.get_by_text("What is lost")).to_be_visible()
    page.locator(".st-key-repair button").click()
    expect(button("No lost direction at Z4: holds")).to_be_visible()
    button("Undo").click()
    expect(button("No lost direction at Z4: fails")).to_be_visible()
