//! A CSV file: as a submission to the competition, as a whole trace, and as a stream.
#![no_main]

use falsum::api;
use falsum::signal::{CsvTable, Stream};
use falsum_fuzz::{format_error, get_scratch_directory, write_file};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = write_file("result.csv", bytes);
    format_error(api::validate(&path, get_scratch_directory(), 300));
    if let Some(table) = format_error(CsvTable::read(&path)) {
        table.iter_names().take(8).for_each(|name| _ = format_error(table.to_trace([name])));
    }
    if let Some(mut stream) = format_error(Stream::open(&path, bytes)) {
        let names: Vec<String> = stream.table().iter_names().take(3).map(String::from).collect();
        names.iter().for_each(|name| _ = format_error(stream.select_column(name)));
        while format_error(stream.read_sample(&mut Vec::new())).flatten().is_some() {}
    }
});
