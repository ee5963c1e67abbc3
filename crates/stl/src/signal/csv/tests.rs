use std::io::{self, BufReader, Read};

use super::{CsvTable, Stream, to_csv};
use crate::error::Result;
use crate::signal::Trace;

/// The time and value of each sample.
type Samples = Vec<(f64, f64)>;

fn read_as_table(text: &str, name: &str) -> Result<Samples> {
    let table = CsvTable::parse("t.csv", text)?;
    Ok(table.time().iter().copied().zip(table.get_column(name)?.iter().copied()).collect())
}

/// Reads one byte at a time, so that every line terminator and character is split between reads.
fn read_as_stream(source: impl Read, name: &str) -> Result<Samples> {
    let mut stream = Stream::open("t.csv", BufReader::with_capacity(1, source))?;
    stream.select_column(name)?;
    let mut samples = Vec::new();
    let mut values = Vec::new();
    while let Some(time) = stream.read_sample(&mut values)? {
        samples.push((time, values[0]));
    }
    Ok(samples)
}

#[track_caller]
fn assert_samples(text: &str, name: &str, expected: &[(f64, f64)]) {
    for result in [read_as_table(text, name), read_as_stream(text.as_bytes(), name)] {
        assert_eq!(result.map_err(|error| error.to_string()).as_deref(), Ok(expected), "{text:?}");
    }
}

/// Asserts that reading the column `v` fails with a message that contains every one of `fragments`.
#[track_caller]
fn assert_rejected(text: &str, fragments: &[&str]) {
    for result in [read_as_table(text, "v"), read_as_stream(text.as_bytes(), "v")] {
        let message = result.expect_err(text).to_string();
        assert!(message.starts_with("t.csv: "), "{message}");
        assert!(fragments.iter().all(|fragment| message.contains(fragment)), "{text:?}: {message}");
    }
}

#[test]
fn spreadsheet_and_logger_formats_give_the_same_samples() {
    for text in [
        "time,v\n0,1.5\n0.5,-2\n",
        "\u{feff}Time;v\r\n0;1,5\r\n0,5;-2\r\n;\r\n",
        "time\tv\r0\t1.5\r0.5\t−2",
        "sep=;\nBench test, run 4\nTime;12:30\n\ntime;v;\n0;1,500;\n0,5;-2;\n",
        "\"time\", \"v\"\n 0 , 1.5\n\n# a remark\n5e-1, -2.0\n",
        "v [m/s],Time (ms),note\n1.5,0,start\n-2,500,\n",
        "t,V\nms,m/s\n0,1.5\n500,-2\n",
        ",time,v,unused\n0,0,1.5,NaN\n1,0.5,-2,1\n",
        "# time,v\n0,\"1,5\"\n\"0,5\",-2\n",
        "time,v\n---,---\n0,1.5\n0.5,-2\n",
    ] {
        assert_samples(text, "v", &[(0.0, 1.5), (0.5, -2.0)]);
    }
}

#[test]
fn invalid_input_error_names_the_line_and_cause() {
    assert_rejected("time,v\n0,1\n1,NaN\n2,1\n", &["line 3", "`v` at t = 1"]);
    assert_rejected("time,v,,v\n0,1,2,3\n", &["column 3", "column 4"]);
    assert_rejected("time,v,\n0,1,\n1,2,3\n", &["column 3 has no name"]);
    assert_rejected("time,v\r\n0,1\r\n\r\n2,1\r\n1,1\r\n", &["line 5", "back from 2 to 1"]);
    assert_rejected("time,v\n0,1\n1,\n", &["line 3", "empty"]);
    assert_rejected("time,v\n0,1\n1,2,5\n", &["line 3", "3 cells"]);
    assert_rejected("time,v\n0,1\nTotal,1\n", &["line 3", "Total"]);
    assert_rejected("time,v\n0,1\n#N/A,9\n", &["line 3", "#N/A"]);
    assert_rejected("time (days),v\n0,1\n", &["days"]);
    assert_rejected("when,v\n0,1\n", &["`time`", "when,v"]);
    assert_rejected("time,w\n0,1\n", &["no column `v`", "time, w"]);
    assert_rejected("time,v\n", &["no rows"]);
    assert_rejected("", &["empty"]);
    assert_rejected("t\0i\0m\0e\0", &["UTF-16"]);
}

#[test]
fn stray_quote_is_rejected() {
    for text in [
        "time,v,note\n0,1,\"\n1,150,ok\n2,1,ok\n",
        "time,v,note\n0,1,\"\n1,150,\"\n2,1,ok\n",
        "time,v,note\n0,1,\"open\n1,150,ok\n2,1,\"quoted\"\n",
        "time,note,v\n0,\",150\n1,\",1\n",
        "note,time,v\n\",0,150\n\",1,1\n",
        "time,v,note\n0,1,\"",
    ] {
        assert_rejected(text, &["line 2", "quotation mark"]);
    }
}

#[test]
fn stream_reports_a_stray_quote_without_waiting_for_more_input() {
    struct FailingReader;

    impl Read for FailingReader {
        fn read(&mut self, _buffer: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::WouldBlock.into())
        }
    }

    let source = b"time,v,note\n0,1,\"\n1,150,ok\n".chain(FailingReader);
    assert!(read_as_stream(source, "v").unwrap_err().to_string().contains("line 2: a quotation mark"));
}

#[test]
fn quotes_in_notes_and_comments_hide_no_row() {
    for text in [
        "time,v,note\n0,1,\"valve 3 stuck,\n\nthen \"\"freed\"\"\"\n1,150,\n",
        "note,time,v\n\"two\r\nlines\",0,1\n,1,150\n",
        "time,v,note\n0,1,a 2\" pipe\n1,150,\n",
        "time,v\n0,1\n# comment,\"unclosed\n1,150\n",
    ] {
        assert_samples(text, "v", &[(0.0, 1.0), (1.0, 150.0)]);
    }
}

#[test]
fn data_row_is_not_skipped_as_a_comment_title_or_unit_row() {
    assert_rejected("note,time,v\nok,0,1\n#2 pump,1,150\n", &["line 3", "comment or a sample"]);
    assert_rejected("0,150\ntime,v\n1,1\n", &["line 1", "above the header on line 2"]);
    assert_rejected("time,v\nmin,150\n0,1\n1,1\n", &["line 2", "\"min\""]);
}

#[test]
fn temperature_column_is_not_the_time() {
    for header in ["time_s,T", "Time s,T", "time/s,T", "t,T", "t (s),T", "TIME,T"] {
        assert_samples(&format!("{header}\n0,20\n1,30\n"), "T", &[(0.0, 20.0), (1.0, 30.0)]);
    }
    assert_samples("T,time_ms\n20,0\n30,500\n", "T", &[(0.0, 20.0), (0.5, 30.0)]);
    assert_samples("T (K),t (s)\n20,0\n30,1\n", "T", &[(0.0, 20.0), (1.0, 30.0)]);
    for header in
        ["elapsed,T,v", "T,sim_time,v", "T,elapsed,v", "T,clock_s,v", "timestamp,t,v", "Zeit (s),t,v"]
    {
        assert_rejected(&format!("{header}\n0,20,1\n1,30,1\n"), &["line 1", "name the time column `time`"]);
    }
}

#[test]
fn unambiguous_letter_is_the_time() {
    for text in ["T,v\n2,1\n", "v,t\n1,2\n", "v,T (s)\n1,2\n", "t,lap_time,time_s,v\n2,9,9,1\n"] {
        assert_samples(text, "v", &[(2.0, 1.0)]);
    }
}

#[test]
fn possible_thousands_separator_is_rejected() {
    for text in [
        "time;v\n0;900\n1;5.200\n",
        "time\tv\n0\t900\n1\t5.200\n",
        "time\tv\n0\t900\n1\t5,200\n",
        "time,v\n0,900\n1,\"5,200\"\n",
        "time;v\n0,5;900\n1;5.200\n",
        "time;v;firmware\n0,5;900;1.2\n1;5.200;1.2\n",
        "time;v\n0;1\n1.000;1\n",
    ] {
        assert_rejected(text, &["line 3", "ambiguous", "thousands"]);
    }
}

#[test]
fn known_decimal_mark_resolves_three_decimals() {
    for text in ["time,v\n0,5.200\n", "time;v\n0.0;5.200\n", "time;v\n0;5,200\n", "time\tv\n0,0\t5,200\n"] {
        assert_samples(text, "v", &[(0.0, 5.2)]);
    }
    assert_eq!(read_as_table("time;v\n0;5.200\n0.5;1\n", "v").unwrap(), [(0.0, 5.2), (0.5, 1.0)]);
}

#[test]
fn written_trace_round_trips_and_escapes_formulas() {
    let names = ["=1+1", "a,\"b\"", "t", "x[2]"];
    let trace = Trace::new(vec![0.0, 0.1 + 0.2], names.map(|name| (name, vec![1.234, -5e-324]))).unwrap();
    let text = to_csv(&trace);
    assert!(text.starts_with("time,'=1+1,"), "{text}");
    assert_eq!(CsvTable::parse("t.csv", &text).unwrap().to_trace(names).unwrap(), trace);
}

#[test]
fn output_trace_ends_before_a_non_finite_cell() {
    let table = CsvTable::parse("t.csv", "time,x,y,note\n0,1,2,a\n1,3,4,b\n2,5,-inf,c\n3,NaN,,d\n").unwrap();
    let trace = table.to_output_trace(["x", "y"]).unwrap();
    assert_eq!(trace.signal("x").unwrap(), [1.0, 3.0]);
    assert_eq!(trace.termination().unwrap().reason, "`y` is -inf at t = 2");
    assert!(table.to_output_trace(["note"]).is_err());
}
