"""A browser tab, driven by what a person sees."""

from playwright.sync_api import expect


class Tab:
    def __init__(self, page, origin):
        self.page = page
        self.main = page.get_by_test_id("stMain")
        self.sidebar = page.get_by_test_id("stSidebar")
        self.dialog = page.get_by_role("dialog")
        self.faults = []
        own = (origin, "data:", "blob:")
        page.on("pageerror", self.faults.append)
        page.on("console", lambda message: "fatal error" in message.text and self.faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(own) or self.faults.append(request.url))

    def titles(self):
        return self.main.locator("li:not([inert]) .title")

    def row(self, title):
        return self.main.get_by_role("listitem").filter(has=self.page.locator(".title", has_text=title)).first

    def tile(self, label):
        return self.main.locator(".tile", has_text=label)

    def act(self, title, label):
        """Presses a row's button, through its menu if it is there."""
        row = self.row(title)
        named = {"name": label, "exact": True, "include_hidden": True}
        button = row.get_by_role("button", **named).or_(row.get_by_role("menuitem", **named)).first
        if button.evaluate("button => !!button.closest('.menu:not(:popover-open)')"):
            row.get_by_role("button", name="More actions").click()
        button.click()

    def press(self, label):
        self.page.get_by_role("button", name=label).filter(visible=True).last.click()

    def confirm(self, label, toast, held_ms=0):
        self.dialog.get_by_role("button", name=label, exact=True).click(delay=held_ms)
        expect(self.dialog).to_be_hidden()
        self.toasted(toast)

    def cancel(self, label="Cancel"):
        self.dialog.get_by_role("button", name=label, exact=True).click()
        expect(self.dialog).to_be_hidden()
        self.settled()

    def toasted(self, text):
        expect(self.page.get_by_test_id("stToast").filter(has_text=text).first).to_be_visible()
        self.settled()

    def settled(self):
        """A full run that is still under way would close the next dialog."""
        expect(self.page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
        expect(self.page.locator(".palette")).to_be_attached()  # Its script also listens for the keys.

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).filter(visible=True).click()
        self.page.get_by_role("option", name=option).click()

    def filter_by(self, label, option):
        self.main.get_by_role("combobox", name=label).select_option(label=option)

    def go(self, page):
        self.sidebar.get_by_role("link", name=page).click()
        expect(self.main.get_by_role("heading", level=1)).to_have_text(page)

    def add_todo(self, text):
        self.page.get_by_placeholder("Add a todo").fill(text)
        self.page.keyboard.press("Enter")

    def look_away(self):
        """Lists hold their order while the pointer is over them."""
        self.page.mouse.move(0, 0)

    def sign_in(self, name, password):
        self.page.get_by_label("Your name").fill(name)
        self.page.get_by_label("Password").fill(password)
        self.press("Sign in")
        expect(self.sidebar).to_contain_text(name)
