"""What every page must do: fit a phone, and pass axe in both themes."""

from axe_playwright_python.base import AXE_SCRIPT

PHONE, DESK = {"width": 390, "height": 844}, {"width": 1440, "height": 900}

_SERIOUS_VIOLATIONS = """async (options) => {
    const {violations} = await axe.run({resultTypes: ["violations"], preload: false, ...options});
    return violations
        .filter(({impact}) => ["serious", "critical"].includes(impact))
        .flatMap(({id, nodes}) => nodes.map((node) => `${id} at ${node.target}`));
}"""


def faults_of(page):
    """Of the open page. All of axe's rules run once, and its contrast rule in each theme."""
    page.evaluate(AXE_SCRIPT)
    faults = []
    for theme, size, options in [
        ("light", PHONE, {}),
        ("dark", DESK, {"runOnly": ["color-contrast", "link-in-text-block"]}),
    ]:
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=theme, reduced_motion="reduce")
        found = page.evaluate(_SERIOUS_VIOLATIONS, options)
        if (width := page.evaluate("document.documentElement.scrollWidth")) > size["width"]:
            found.append(f"is {width} px wide")
        faults += [f"{theme}, {size['width']} px: {each}" for each in found]
    return faults
