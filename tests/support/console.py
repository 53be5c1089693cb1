"""Finding things on the console's pages."""


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def panel(page, name):
    return page.get_by_role("region", name=name, exact=True)


async def sign_in(page, holder, view=""):
    await page.visit(view)
    await page.get_by_label("API key").fill(holder.key.key)
    await page.keyboard.press("Enter")
    await button(page, "Sign out").wait_for()
    await page.wait_for_selector("main[aria-busy=false]")
