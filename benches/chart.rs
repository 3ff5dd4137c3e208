//! Time against size as an SVG picture, with both axes logarithmic.

use crate::workload::SIZES;

const COLOURS: [&str; 5] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#8c6d00"];
const TIMES: [(f64, &str); 5] =
    [(0.001, "1 ms"), (0.01, "10 ms"), (0.1, "100 ms"), (1.0, "1 s"), (10.0, "10 s")];

fn x(size: usize) -> f64 {
    90.0 + 200.0 * (size as f64 / SIZES[0] as f64).log10()
}

fn y(seconds: f64) -> f64 {
    290.0 - 60.0 * (seconds / TIMES[0].0).log10()
}

fn label(x: f64, y: f64, anchor: &str, text: &str) -> String {
    format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}">{text}</text>"#)
}

/// Each line has a name, and its seconds at each of `SIZES`.
pub fn time_against_size(lines: &[(&str, [f64; SIZES.len()])]) -> String {
    let mut svg = vec![
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 620 345" width="620" font-family="sans-serif" font-size="13">"#.to_owned(),
        r#"<rect width="620" height="345" fill="white"/>"#.to_owned(),
        label(290.0, 26.0, "middle", "tflive eval --json, whole process"),
        label(290.0, 333.0, "middle", "instances (locals in chain)"),
    ];
    for (seconds, name) in TIMES {
        svg.push(format!(r##"<path d="M70 {:.0}H510" stroke="#ddd"/>"##, y(seconds)));
        svg.push(label(62.0, y(seconds) + 4.0, "end", name));
    }
    svg.extend(SIZES.map(|size| label(x(size), 310.0, "middle", &size.to_string())));
    for (row, ((name, times), colour)) in lines.iter().zip(COLOURS).enumerate() {
        let points: Vec<_> =
            SIZES.iter().zip(times).map(|(size, time)| format!("{:.0},{:.1}", x(*size), y(*time))).collect();
        let (points, legend) = (points.join(" "), 70.0 + 22.0 * row as f64);
        svg.push(format!(
            r#"<path d="M{points} M525 {legend}h20" fill="none" stroke="{colour}" stroke-width="2"/>"#
        ));
        svg.push(label(552.0, legend + 4.0, "start", name));
    }
    svg.join("\n") + "\n</svg>\n"
}
