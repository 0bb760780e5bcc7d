import pytest

import console_rig


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("rclpy")
    if not console_rig.CHROMIUM:
        pytest.skip("no Chromium on PATH: apt-get install chromium")
    with console_rig.chromium() as browser:
        yield browser


@pytest.fixture
def open_tab(browser):
    tabs = []

    def open_tab(*arguments):
        tabs.append(console_rig.opened(browser, *arguments))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.context.close()
    assert [tab.trouble for tab in tabs] == [[]] * len(tabs)
