//! Draws the load on the provider.

use crate::outage::{CAPACITY_PER_S, DURATION_S, OUTAGE_S, Report};
use plotters::prelude::*;

/// From Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 4] =
    [RGBColor(195, 195, 195), RGBColor(213, 94, 0), RGBColor(0, 114, 178), RGBColor(0, 158, 115)];
const FONT: (&str, u32) = ("sans-serif", 17);
const TOP: u32 = 4500;

pub fn draw(reports: &[Report], path: &str) -> anyhow::Result<()> {
    let canvas = SVGBackend::new(path, (820, 380)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&canvas)
        .caption("Load on the provider through an outage", ("sans-serif", 22))
        .margin(16)
        .x_label_area_size(42)
        .y_label_area_size(66)
        .build_cartesian_2d(0..DURATION_S, 0..TOP)?;
    chart
        .configure_mesh()
        .disable_mesh()
        .label_style(FONT)
        .x_desc("seconds")
        .y_desc("requests per second")
        .draw()?;

    chart.draw_series([Rectangle::new(
        [(OUTAGE_S.start, 0), (OUTAGE_S.end, TOP)],
        BLACK.mix(0.07).filled(),
    )])?;
    let capacity = [(0, CAPACITY_PER_S), (DURATION_S, CAPACITY_PER_S)];
    chart.draw_series(DashedLineSeries::new(capacity, 5, 5, BLACK.into()))?;
    chart.draw_series([
        Text::new("outage", (OUTAGE_S.start + 6, 400), FONT),
        Text::new("capacity", (2, CAPACITY_PER_S + 280), FONT),
    ])?;

    // The first line is wide, because the last one runs on top of it.
    for ((report, colour), width) in reports.iter().zip(COLOURS).zip([8, 2, 2, 2]) {
        let (points, style) =
            (report.load.iter().copied().enumerate().take(DURATION_S), colour.stroke_width(width));
        let legend = move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style);
        chart.draw_series(LineSeries::new(points, style))?.label(report.name).legend(legend);
    }
    chart
        .configure_series_labels()
        .label_font(FONT)
        .position(SeriesLabelPosition::UpperRight)
        .draw()?;
    Ok(canvas.present()?)
}
