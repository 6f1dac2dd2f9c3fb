"""Settings of the server that `hybridnet lab` starts."""

from typing import Any

# JupyterLab's HTML export sanitises by default, and nbconvert's own list of tags is so
# short that paragraphs, headings and table headers come out as text. Scripts stay out.
TAGS = """a abbr b blockquote br caption code dd del details div dl dt em h1 h2 h3 h4 h5 h6 hr i img ins kbd
li ol p pre progress s small span strong sub summary sup table tbody td tfoot th thead tr u ul""".split()  # noqa: SIM905
ATTRIBUTES = {"align", "alt", "class", "colspan", "height", "id", "rowspan", "start", "style", "title", "value", "width"}
STYLES = {"border-collapse", "font-size", "font-variant-numeric", "margin", "opacity", "padding"}


def allowed(tag: str, name: str, value: str) -> bool:
    if (tag, name) == ("a", "href"):
        return "data:" not in value.lower()
    return (tag, name) == ("img", "src") or name in ATTRIBUTES


def clean_html(element: Any) -> str:
    # The server starts without these, which only an export needs.
    import bleach  # type: ignore[import-untyped, unused-ignore]
    from bleach.css_sanitizer import (  # type: ignore[import-untyped, unused-ignore]
        ALLOWED_CSS_PROPERTIES,
        CSSSanitizer,
    )

    return bleach.clean(
        element.decode() if isinstance(element, bytes) else str(element),
        tags=TAGS,
        attributes=allowed,
        protocols=["http", "https", "mailto", "data"],
        css_sanitizer=CSSSanitizer(allowed_css_properties={*ALLOWED_CSS_PROPERTIES, *STYLES}),
    )


# Jupyter provides get_config to the settings files that it loads.
get_config().TemplateExporter.filters = {"clean_html": clean_html}  # type: ignore[name-defined]  # noqa: F821
