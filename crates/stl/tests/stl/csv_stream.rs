//! The CSV stream reader against the file reader.

use std::io::BufReader;

use falsum_stl::error::Result;
use falsum_stl::signal::{CsvTable, Stream, to_csv};

use crate::random::{RandomTrace, create_rng};

/// The timestamps and the column `v`.
type Columns = (Vec<f64>, Vec<f64>);

fn read_as_table(text: &str) -> Result<Columns> {
    let table = CsvTable::parse("t.csv", text)?;
    Ok((table.time().to_vec(), table.get_column("v")?.to_vec()))
}

fn read_as_stream(text: &str, chunk_size: usize) -> Result<Columns> {
    let mut stream = Stream::open("t.csv", BufReader::with_capacity(chunk_size, text.as_bytes()))?;
    stream.select_column("v")?;
    let mut columns = Columns::default();
    let mut row = Vec::new();
    while let Some(time) = stream.read_sample(&mut row)? {
        columns.extend([(time, row[0])]);
    }
    Ok(columns)
}

#[test]
fn stream_equals_table_for_every_chunk_size() {
    let long_text = to_csv(&RandomTrace::new(300, &mut create_rng(14, 0)).to_trace()).replacen('x', "v", 1);
    for text in [
        &long_text,
        "\u{feff}Time;v\r\n0;1,5\r\n0,5;-2\r\n;\r\n",
        "time\tv\r0\t1.5\r0.5\t−2",
        "sep=;\nBench test, run 4\nTime;12:30\n\ntime;v;\n0;1,500;\n0,5;-2;\n",
        "\"time\", \"v\"\n 0 , 1.5\n\n# a remark\n5e-1, -2.0\n",
        "v [m/s],Time (ms),note\n1.5,0,\"two\nlines\"\n-2,500,\n",
        "t,V\nms,m/s\n0,1.5\n500,-2\n",
        ",time,v,unused\n0,0,1.5,NaN\n1,0.5,-2,1\n",
        "title\r\n\r\ntime,v\r\n0,1\r\n\r\n2,1\r\n1,1\r\n",
        "time,v\r0,1\r\r1,NaN\r",
        "time,v,\n0,1,\n1,2,3\n",
        "time,v\n0,1\n1,2,5\n",
        "time;v\n0;1.234\n0,5;1\n",
        "time (days),v\n0,1\n",
        "when,v\n0,1\n",
        "time,w\n0,1\n",
        "time,v\n",
        "",
        "t\0i\0m\0e\0",
    ] {
        let expected = format!("{:?}", read_as_table(text));
        for chunk_size in [1, 2, 3, 7, 4096] {
            assert_eq!(
                format!("{:?}", read_as_stream(text, chunk_size)),
                expected,
                "{text:?} in chunks of {chunk_size}"
            );
        }
    }
}
