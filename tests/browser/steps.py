def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).last.click()


def heading(page):
    return page.get_by_role("heading", level=1)
