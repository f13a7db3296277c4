//! Draws the successful calls of the overload simulation, with one panel for each client.

use crate::overload::{DURATION_S, OUTAGE_S, Run};
use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

/// From Okabe and Ito's palette, which colour-blind readers can tell apart.
const RECOVERS: RGBColor = RGBColor(0, 114, 178);
const STAYS_DOWN: RGBColor = RGBColor(213, 94, 0);
const FONT: (&str, u32) = ("sans-serif", 17);
const TOP: usize = 400;

pub fn draw(runs: &[(&str, Run)], path: &str) -> Result<()> {
    let canvas = SVGBackend::new(path, (820, 520)).into_drawing_area();
    // The picture brings its own background, so that it reads the same on a dark page.
    canvas.fill(&WHITE)?;
    let title = "Successful calls per second at a busy provider with a 10 s outage (grey)";
    let panels = canvas.margin(12, 4, 8, 28).titled(title, ("sans-serif", 23))?;
    for (panel, (name, run)) in panels.split_evenly((runs.len(), 1)).iter().zip(runs) {
        draw_panel(panel, name, run)?;
    }
    Ok(canvas.present()?)
}

fn draw_panel(panel: &DrawingArea<SVGBackend, Shift>, name: &str, run: &Run) -> Result<()> {
    let (colour, caption) = match run.recovery_s() {
        Some(seconds) => (RECOVERS, format!("{name}: recovers in {seconds:.0} s")),
        None => (STAYS_DOWN, format!("{name}: never recovers")),
    };
    panel.draw(&Text::new(caption, (48, 12), ("sans-serif", 19, FontStyle::Bold)))?;

    let mut chart = ChartBuilder::on(panel)
        .margin_top(30)
        .x_label_area_size(24)
        .y_label_area_size(48)
        .build_cartesian_2d(0..DURATION_S, 0..TOP)?;
    chart
        .configure_mesh()
        .disable_mesh()
        .label_style(FONT)
        .x_label_formatter(&|second| format!("{second} s"))
        .y_labels(3)
        .draw()?;

    let outage = [(OUTAGE_S.start, 0), (OUTAGE_S.end, TOP)];
    chart.draw_series([Rectangle::new(outage, BLACK.mix(0.15).filled())])?;
    let successes = (0..DURATION_S).map(|second| (second, run.successes_in(second)));
    let area = AreaSeries::new(successes, 0, colour.mix(0.25));
    chart.draw_series(area.border_style(colour.stroke_width(2)))?;
    Ok(())
}
