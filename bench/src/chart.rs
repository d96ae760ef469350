//! Renders measurements as an SVG bar chart, with one panel for each metric.

use std::fmt::Write;

const PANEL_WIDTH: usize = 215;
const ROW_HEIGHT: usize = 40;
const MAX_BAR_LENGTH: f64 = 125.0;

/// One metric, for which lower is better. Each bar has a label and a value; the first is Savestone's.
pub struct Panel {
    pub title: &'static str,
    pub unit: &'static str,
    pub bars: Vec<(String, f64)>,
}

pub fn render_svg(title: &str, panels: &[Panel]) -> Result<String, std::fmt::Error> {
    let row_count = panels.iter().map(|panel| panel.bars.len()).max().unwrap_or(0);
    let width = 20 + panels.len() * PANEL_WIDTH;
    let height = 70 + row_count * ROW_HEIGHT;
    let mut svg = String::new();
    writeln!(
        svg,
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="12" fill="#222">"##
    )?;
    writeln!(svg, r#"<rect width="{width}" height="{height}" rx="6" fill="white"/>"#)?;
    writeln!(svg, r#"<text x="16" y="24" font-size="14">{title}. Shorter is better.</text>"#)?;
    for (column, Panel { title, unit, bars }) in panels.iter().enumerate() {
        let x = 16 + column * PANEL_WIDTH;
        let max_value = bars.iter().map(|(_, value)| *value).fold(0.0, f64::max);
        writeln!(svg, r#"<text x="{x}" y="52" font-weight="bold">{title}</text>"#)?;
        for (row, (name, value)) in bars.iter().enumerate() {
            let y = 72 + row * ROW_HEIGHT;
            let length = (MAX_BAR_LENGTH * value / max_value).max(1.0);
            let colour = if row == 0 { "#d9730d" } else { "#9aa5b1" };
            let decimals = usize::from(*value < 20.0);
            writeln!(svg, r#"<text x="{x}" y="{y}">{name}</text>"#)?;
            writeln!(
                svg,
                r#"<rect x="{x}" y="{}" width="{length:.1}" height="14" fill="{colour}"/>"#,
                y + 5
            )?;
            writeln!(
                svg,
                r#"<text x="{:.1}" y="{}">{value:.decimals$} {unit}</text>"#,
                x as f64 + length + 5.0,
                y + 16
            )?;
        }
    }
    Ok(svg + "</svg>\n")
}
