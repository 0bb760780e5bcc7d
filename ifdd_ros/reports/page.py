"""From a page's content to its HTML."""

from typing import Any

from ifdd_ros.errors import require
from ifdd_ros.logs.wording import counted, duration
from ifdd_ros.reports import style

START = "<!doctype html>"

Content = dict[str, Any]  # `template` names its template, and `numbers` are what --json prints.


def render(content: Content) -> str:
    jinja = require("jinja2", extra="plots")
    environment = jinja.Environment(
        loader=jinja.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja.ChainableUndefined,
    )
    environment.filters |= {"number": _number, "percent": "{:.1%}".format}
    environment.filters |= {"duration": duration, "counted": counted, "themed": style.themed}
    return str(environment.get_template(f"{content['template']}.html").render(content)).lstrip()


def _number(value: float | None, digits: int | None = None) -> str:
    if value is None:
        return "–"
    if digits is None:
        digits = 0 if abs(value) >= 1000 or value == int(value) else 2 if abs(value) >= 1 else 3
    return f"{value:,.{digits}f}".replace("-", "−")
