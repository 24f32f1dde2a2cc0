"""A bar chart as SVG, legible on light and dark pages."""


def bars(title: str, values: dict[str, float]) -> str:
    scale = 380 / max(values.values())
    rows = "".join(
        f'<g transform="translate(150 {40 + 34 * row})">'
        f'<text x="-10" y="17" text-anchor="end">{name}</text>'
        f'<rect width="{value * scale:.0f}" height="24" rx="3" opacity="{0.45 if row else 1}"'
        f' fill="{"#7d8590" if row else "#2f81f7"}"/>'
        f'<text x="{value * scale + 8:.0f}" y="17">{value:,.0f}</text></g>\n'
        for row, (name, value) in enumerate(values.items())
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="600" height="{44 + 34 * len(values)}"'
        ' font-family="system-ui, sans-serif" font-size="14" fill="#7d8590" role="img">\n'
        f'<title>{title}</title><text x="150" y="22" font-weight="600">{title}</text>\n'
        f"{rows}</svg>\n"
    )
