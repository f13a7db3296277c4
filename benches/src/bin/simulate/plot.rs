//! Draws the pictures of the performance page, each with one panel for each client.

use crate::{Client, aws, backon, throttle_net};
use anyhow::Result;
use plotters::coord::Shift;
use plotters::coord::types::{RangedCoordf64, RangedCoordusize};
use plotters::prelude::*;
use retry_simulation::named::overload::{OUTAGE_S, SECONDS, recovery_s};
use retry_simulation::named::rate_limits;
use retry_simulation::{Run, World};

/// From Okabe and Ito's palette, which colour-blind readers can tell apart.
const GOOD: RGBColor = RGBColor(0, 114, 178);
const BAD: RGBColor = RGBColor(213, 94, 0);
const FONT: (&str, u32) = ("sans-serif", 17);

type Panel<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Chart<'a, 'b> =
    ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordusize>>;

pub fn overload(runs: &[(&str, Run)], path: &str) -> Result<()> {
    const TOP: usize = 400;
    let title = "Successful calls per second at a busy provider with a 10 s outage (grey)";
    draw(path, title, (520, 1), runs, |panel, (name, run)| {
        let (colour, caption) = match recovery_s(run) {
            Some(seconds) => (GOOD, format!("{name}: recovers in {seconds:.0} s")),
            None => (BAD, format!("{name}: never recovers")),
        };
        let mut chart = chart(panel, caption, SECONDS, TOP)?;
        let outage = [(OUTAGE_S.start, 0), (OUTAGE_S.end, TOP)];
        chart.draw_series([Rectangle::new(outage, BLACK.mix(0.15).filled())])?;
        area(&mut chart, run.successes().map(|call| call.ended_s), colour)
    })
}

pub fn rate_limit(path: &str) -> Result<()> {
    let title =
        "Served (blue) and throttled (orange) requests per second. Left: one process. Right: 20.";
    let clients: [Client; 4] = [
        ("backon", backon::default),
        ("AWS adaptive", aws::adaptive),
        ("throttle-net", throttle_net::adaptive),
        ("our pacer", World::run),
    ];
    let worlds = rate_limits::all();
    let world = |name| &worlds.iter().find(|(it, _)| *it == name).unwrap().1;
    let worlds = ["50 a second", "50 a second, 20 processes"].map(world);
    let panels: Vec<_> = clients.iter().flat_map(|it| worlds.map(|world| (it, world))).collect();
    draw(path, title, (640, 2), &panels, |panel, ((name, run), world)| {
        let (run, least_s) = (run(world), world.least_s().unwrap());
        let caption = format!("{name}: {:.1}% fail, {:.0} s", run.percent_failed(), run.seconds());
        let mut chart = chart(panel, caption, 1.3 * least_s, 300)?;
        for (throttled, colour) in [(true, BAD), (false, GOOD)] {
            let requests = run.requests.iter().filter(|it| it.is_throttled() == throttled);
            area(&mut chart, requests.map(|request| request.sent_s), colour)?;
        }
        Ok(())
    })
}

fn draw<T>(
    path: &str,
    title: &str,
    (height, columns): (u32, usize),
    items: &[T],
    draw_panel: impl Fn(&Panel, &T) -> Result<()>,
) -> Result<()> {
    let canvas = SVGBackend::new(path, (820, height)).into_drawing_area();
    // The picture brings its own background, so that it reads the same on a dark page.
    canvas.fill(&WHITE)?;
    let panels = canvas.margin(12, 4, 8, 28).titled(title, ("sans-serif", 21))?;
    for (panel, item) in panels.split_evenly((items.len() / columns, columns)).iter().zip(items) {
        draw_panel(panel, item)?;
    }
    Ok(canvas.present()?)
}

fn chart<'a, 'b>(
    panel: &'a Panel<'b>,
    caption: String,
    seconds: f64,
    top: usize,
) -> Result<Chart<'a, 'b>> {
    panel.draw(&Text::new(caption, (48, 12), ("sans-serif", 19, FontStyle::Bold)))?;
    let mut chart = ChartBuilder::on(panel)
        .margin_top(30)
        .x_label_area_size(24)
        .y_label_area_size(48)
        .build_cartesian_2d(0.0..seconds, 0..top)?;
    chart
        .configure_mesh()
        .disable_mesh()
        .label_style(FONT)
        .x_label_formatter(&|second| format!("{second} s"))
        .x_labels(6)
        .y_labels(3)
        .draw()?;
    Ok(chart)
}

/// Draws how many of these times fall in each second.
fn area(chart: &mut Chart, times_s: impl Iterator<Item = f64>, colour: RGBColor) -> Result<()> {
    let mut times_s: Vec<_> = times_s.collect();
    times_s.sort_by(f64::total_cmp);
    let before = |second| times_s.partition_point(|&time| time < second);
    let seconds = (0..u32::MAX).map(f64::from).take_while(|&second| second < chart.x_range().end);
    let counts = seconds.map(|second| (second, before(second + 1.0) - before(second)));
    let area = AreaSeries::new(counts, 0, colour.mix(0.25));
    chart.draw_series(area.border_style(colour.stroke_width(2)))?;
    Ok(())
}
