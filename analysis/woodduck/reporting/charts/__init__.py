"""Charts as plain shapes and text, which a template turns into inline SVG."""
