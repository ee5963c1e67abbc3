//! The plots of a run's report, in Chromium.

use std::fs;

use serde_json::{Value, json};

use super::browser::Browser;
use super::fixture::{create_run_with_special_names, create_test_directory};
use crate::support::{TestDirectory, assert_contains_all, wait_until};

#[test]
fn report_draws_plots_with_tooltips_and_exports_them() {
    let directory = create_run_with_special_names();
    let Some(mut browser) = Browser::start(&directory.path("profile")) else { return };
    directory.run_falsum("shrink r --budget 20").assert_exit(0, "shrunk");
    browser.open_file(&directory.path("r/report.html"));
    assert_eq!(browser.evaluate_script("document.scripts.length + document.images.length"), 1);
    let heading = browser.evaluate_script("document.querySelector('h2').firstChild.data");
    assert_eq!(heading, "</script><script>alert(1)</script> ");

    assert_page_adapts_to_screen(&mut browser);
    assert_tooltip_shows_counterexample(&mut browser, &directory);
    assert_export_is_standalone_svg(&mut browser, &directory);
    browser.assert_page_is_valid();
}

fn assert_page_adapts_to_screen(browser: &mut Browser) {
    let mut background_colors = Vec::new();
    for (width, color_scheme) in [(360, "dark"), (360, "light"), (1280, "dark"), (1280, "light")] {
        browser.emulate_screen(width, 1600, color_scheme);
        browser.assert_page_is_valid();
        background_colors.push(browser.evaluate_script("getComputedStyle(document.body).backgroundColor"));
        browser.save_screenshot(&format!("report-{width}-{color_scheme}"));
    }
    assert_ne!(background_colors[0], background_colors[1]);
}

/// The first plot is of the output `=1+1`, which is constant for the first 4 s.
fn assert_tooltip_shows_counterexample(browser: &mut Browser, directory: &TestDirectory) {
    let result: Value = serde_json::from_str(&directory.read("r/result.json")).unwrap();
    let csv = directory.read(&format!("r/{}", result["requirements"][0]["counterexample"].as_str().unwrap()));
    let expected: f64 = csv.lines().nth(1).unwrap().split(',').nth(1).unwrap().parse().unwrap();
    browser.hover_element("figure svg", 0.3);
    wait_until(|| browser.evaluate_script("document.getElementById('tooltip').hidden") == false);
    let tooltip = browser.read_text("tooltip");
    let actual: f64 = tooltip.split_once("=1+1: ").unwrap().1.parse().unwrap();
    assert!((actual - expected).abs() < 1e-4, "expected {expected} in {tooltip}");
}

fn assert_export_is_standalone_svg(browser: &mut Browser, directory: &TestDirectory) {
    let behavior = json!({"behavior": "allow", "downloadPath": directory.path("saved")});
    browser.call_method("Page.setDownloadBehavior", behavior);
    browser.click_element("figure button");
    wait_until(|| {
        fs::read_to_string(directory.path("saved/1-1.svg")).is_ok_and(|svg| svg.ends_with("</svg>"))
    });
    let svg = directory.read("saved/1-1.svg");
    roxmltree::Document::parse(&svg).unwrap();
    assert!(!svg.contains("var("));
    assert_contains_all(&svg, &["http://www.w3.org/2000/svg", ">=1+1<", "&lt; 7"]);
}

/// The values are huge, subnormal, constant, undefined at some samples, or inconclusive.
#[test]
fn report_draws_plots_of_extreme_values() {
    let behaviour = "reply['outputs'].update(huge=[(-1) ** k * 1.7e308 for k in range(33)], tiny=[1e-310 * v for v in u])";
    let requirements = "a = 'always (huge < 1 and tiny > -1)'\nb = 'always (k < 2 or sqrt(u - 0.5) > 1 / (k - 1))'\n\
                        c = 'always[0,9] (tiny < inf)'";
    let problem_suffix = format!(
        "[inputs.u]\nrange = [0, 1]\nsegments = 4\n[parameters.k]\nrange = [1, 1]\n[requirements]\n{requirements}"
    );
    let directory = create_test_directory(&["huge", "tiny"], behaviour, &problem_suffix);
    let Some(mut browser) = Browser::start(&directory.path("profile")) else { return };
    directory.run_falsum("run p.toml --strategy random --budget 40 --out r").assert_exit(1, "report: r");
    browser.open_file(&directory.path("r/report.html"));
    browser.assert_page_is_valid();
}
