//! The editor's page, in Chromium.

use serde_json::{Value, json};

use super::client::{EditorProcess, create_condition};
use crate::report::browser::{Browser, Key};
use crate::support::{TestDirectory, assert_contains_all, wait_until};

#[test]
fn page_keeps_its_trace_when_another_page_uploads_one() {
    let directory = TestDirectory::new();
    let Some(mut browser) = Browser::start(&directory.path("profile")) else { return };
    let editor = EditorProcess::start(&directory, "edit");
    directory.write("bad.csv", "time,speed\n0,150\n30,150\n");
    browser.open_url(&editor.url);
    browser.wait_for_text("formula", "speed < 120");
    browser.choose_file("file", &directory.path("bad.csv"));
    browser.wait_for_text("trace", "bad.csv Fails");

    assert_eq!(editor.post_body("trace", "good.csv\0time,speed\n0,1\n30,1\n").status_code, 200);
    browser.evaluate_script("updatePreview()");
    assert_contains_all(&browser.read_text("trace"), &["bad.csv Fails"]);
    browser.call_method("Page.navigate", json!({"url": "about:blank"}));
    browser.open_url(&editor.url);
    browser.wait_for_text("trace", "bad.csv Fails");
    assert_eq!(editor.request_preview(&create_condition("speed", "<", "1"))["Ok"]["trace"], Value::Null);
}

#[test]
fn tooltip_shows_a_sample_of_a_downsampled_trace() {
    let directory = TestDirectory::new();
    let Some(mut browser) = Browser::start(&directory.path("profile")) else { return };
    let compute_speed = |sample_index: usize| (sample_index * 7_919 % 100_003) as f64 / 1024.0;
    let rows: String =
        (0..20_000).map(|index| format!("{},{}\n", index as f64 / 1e3, compute_speed(index))).collect();
    directory.write("log.csv", format!("time,speed\n{rows}"));
    let editor = EditorProcess::start(&directory, "edit --trace log.csv");
    browser.emulate_screen(1280, 1300, "light");
    browser.open_url(&editor.url);
    browser.wait_for_text("trace", "log.csv");
    for width_fraction in [0.3, 0.5, 0.7] {
        browser.evaluate_script("tooltip.textContent = ''");
        browser.hover_element("#trace svg", width_fraction);
        browser.wait_for_text("tooltip", "speed");
        let tooltip = browser.read_text("tooltip");
        let (time, speed) = tooltip.strip_prefix("t = ").unwrap().split_once(" s\nspeed: ").unwrap();
        let sample_index = (time.parse::<f64>().unwrap() * 1e3).round() as usize;
        assert_eq!(speed.parse(), Ok(compute_speed(sample_index)), "{tooltip}");
    }
}

#[test]
fn requirement_is_built_with_the_keyboard_and_evaluated_on_a_file() {
    let directory = TestDirectory::new();
    let Some(mut browser) = Browser::start(&directory.path("profile")) else { return };
    let editor = EditorProcess::start(&directory, "edit");
    browser.emulate_screen(1280, 1300, "light");
    browser.open_url(&editor.url);
    browser.wait_for_text("english", "At all times from 0 to 20 s, speed is below 120.");
    browser.save_screenshot("editor-first");

    enter_trigger(&mut browser);
    add_response(&mut browser);
    upload_violating_trace(&mut browser, &directory);

    browser.call_method("Page.reload", json!({}));
    wait_until(|| browser.evaluate_script("document.getElementById('undo')?.disabled") == true);
    browser.wait_for_text("formula", "(speed < 60)");
}

/// Changes the initial condition to `rpm > 4500`.
fn enter_trigger(browser: &mut Browser) {
    // The condition follows the six patterns and the four controls of the template.
    browser.press_key(Key::TAB, 11);
    browser.type_text("rpm");
    browser.press_key(Key::TAB, 1);
    browser.press_key(Key::ARROW_DOWN, 2);
    browser.press_key(Key::TAB, 1);
    browser.type_text("4,5");
    browser.wait_for_text("form-error", "with a point");
    assert_eq!(browser.evaluate_script("document.activeElement.ariaInvalid"), "true");
    browser.type_text("4500");
}

/// Selects "If this, then …" in the condition's menu, and enters the response `speed < 60`.
fn add_response(browser: &mut Browser) {
    browser.press_key(Key::TAB, 1);
    browser.press_key(Key::ENTER, 1);
    browser.press_key(Key::TAB, 2);
    browser.wait_for_text("formula", "4500");
    browser.save_screenshot("editor-menu");
    browser.press_key(Key::ENTER, 1);
    browser.press_key(Key::TAB, 4);
    browser.type_text("<img src=x>");
    browser
        .wait_for_text("formula", "always[0,20] ((rpm > 4500) -> (eventually[0,5] (`<img src=x>` < 4000)))");
    assert_eq!(browser.evaluate_script("document.images.length"), 0);
    let unlabelled_count = "[...document.querySelectorAll('input, select')]
        .filter((field) => !field.ariaLabel && !field.labels.length).length";
    assert_eq!(browser.evaluate_script(unlabelled_count), 0);
    browser.type_text("speed");
    browser.press_key(Key::TAB, 2);
    browser.type_text("60");
    browser.wait_for_text("formula", "(speed < 60)");
}

/// The file has a byte order mark, semicolons and decimal commas.
fn upload_violating_trace(browser: &mut Browser, directory: &TestDirectory) {
    let rows: String = (0..=60)
        .map(|index| format!("{};{};{}.5\n", f64::from(index) / 2.0, 3000 + 60 * index, 30 + index))
        .collect();
    directory.write("log.csv", format!("\u{feff}time;rpm [1/min];speed\n{}", rows.replace('.', ",")));
    browser.choose_file("file", &directory.path("log.csv"));
    browser.wait_for_text("trace", "log.csv Fails");
    for (width, height, color_scheme) in [(360, 2600, "dark"), (1280, 1240, "light")] {
        browser.emulate_screen(width, height, color_scheme);
        browser.assert_page_is_valid();
        browser.save_screenshot(&format!("editor-{width}"));
    }
}

#[test]
fn pattern_replaces_the_requirement_and_undo_restores_it() {
    let directory = TestDirectory::new();
    let Some(mut browser) = Browser::start(&directory.path("profile")) else { return };
    let editor = EditorProcess::start(&directory, "edit");
    browser.emulate_screen(1280, 1240, "light");
    browser.open_url(&editor.url);
    browser.wait_for_text("formula", "speed < 120");
    for (button_number, fragment) in
        [(3, "eventually[0,10] (always"), (4, "always[0,20] (eventually"), (5, "until")]
    {
        browser.click_element(&format!("#patterns button:nth-of-type({button_number})"));
        browser.wait_for_text("formula", fragment);
        browser.assert_page_is_valid();
        browser.save_screenshot(&format!("editor-pattern-{button_number}"));
    }
    browser.click_element("#undo");
    browser.wait_for_text("formula", "always[0,20] (eventually");
}
