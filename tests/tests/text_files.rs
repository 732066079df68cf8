//! Text as people save it gives the clean file's values, or an error with line and cause.

use host::cli::files::{self, Array, FileError, Part};
use kernels_gpu::NumberType::{self, F32, F64, I32, I64, U32, U64};

fn read(text: impl AsRef<[u8]>, wanted: Option<NumberType>) -> Result<Array, FileError> {
    read_part(text, wanted, &Part::default())
}

fn read_part(
    text: impl AsRef<[u8]>,
    wanted: Option<NumberType>,
    part: &Part,
) -> Result<Array, FileError> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("data.csv");
    std::fs::write(&path, text).unwrap();
    files::read_part(&path, wanted, part)
}

fn read_column(text: &str, column: &str) -> Result<Array, FileError> {
    let part = Part {
        columns: vec![column.into()],
        ..Part::default()
    };
    read_part(text, None, &part)
}

#[track_caller]
fn assert_vector(text: impl AsRef<[u8]>, expected: &[f64]) {
    let shown = String::from_utf8_lossy(text.as_ref()).into_owned();
    let array = read(text, None).and_then(|array| array.check_vector().map(|()| array));
    let array = array.unwrap_or_else(|error| panic!("{shown:?}: {error}"));
    assert_eq!(array.as_slice::<f64>().unwrap(), expected, "{shown:?}");
}

#[track_caller]
fn assert_refused(text: &str, wanted: Option<NumberType>, line: usize, cause: &str) {
    let error = match read(text, wanted) {
        Ok(array) => panic!("{text:?} was read as {:?}", array.as_slice::<f64>()),
        Err(error) => error.to_string(),
    };
    assert!(
        error.contains(&format!("data.csv, line {line}: ")),
        "{text:?}: {error}"
    );
    assert!(error.contains(cause), "{text:?}: {error}");
}

#[test]
fn every_way_to_save_a_vector_gives_the_same_values() {
    for text in [
        "1.5\n-2\n1234.25\n",
        "1.5\r\n-2\r\n1234.25",
        "1.5\r-2\r1234.25\r\x1a",
        "\u{feff}1.5\n\n  \n-2\n1234.25\n\n",
        "1.5,-2,1234.25",
        "1.5, -2, 1234.25,\n",
        "1.5,\n-2,\n1234.25\n",
        "1,5;-2;1234,25",
        "1,5;\n-2;\n1.234,25;\n",
        "sep=;\n1,5\n-2\n1 234,25\n",
        "1,5\t-2\t1\u{a0}234,25",
        "1,5 -2 1234,25",
        "  1.5   -2 \t 1234.25 ",
        "\t1.5\n\t-2\n\t1234.25",
        "\"1.5\", \"-2\",\"1,234.25\"",
        "\"1.5\"  \"-2\" 1234.25",
        "\"1,5\"\n\"-2\"\n\"1234,25\"",
        "+1.5\n−2\n1'234.25",
        "15e-1\n-2.\n1.23425D+03",
        "[1.5, -2, 1234.25]",
        "```csv\n1.5\n-2\n1234.25\n```",
        "# made by hand\n1.5 # the first\n% two\n-2\n// three\n1234.25",
        "value\n1.5\n-2\n1234.25",
        "Sample 1\n1.5\n-2\n1234.25",
        "x1,x2,x3\n1.5,-2,1234.25",
        "Results for May 2024\n\nExported: 2024-05-01\nspeed\n[m/s]\n-----\n1.5\n-2\n1234.25",
        ",mass\n0,1.5\n1,-2\n2,1234.25",
        ",0\n0,1.5\n1,-2\n2,1234.25",
        "\"\",\"x\"\n\"1\",1.5\n\"2\",-2\n\"3\",1234.25",
        "\"x\"\n\"1\" 1.5\n\"2\" -2\n\"3\" 1234.25",
    ] {
        assert_vector(text, &[1.5, -2.0, 1234.25]);
    }
}

#[test]
fn encodings() {
    let units = |text: &str| text.encode_utf16().collect::<Vec<_>>();
    for text in [units("\u{feff}µm\r\n1\r\n2\r\n"), units("1\n2")] {
        assert_vector(
            text.iter()
                .flat_map(|u| u.to_le_bytes())
                .collect::<Vec<_>>(),
            &[1.0, 2.0],
        );
        assert_vector(
            text.iter()
                .flat_map(|u| u.to_be_bytes())
                .collect::<Vec<_>>(),
            &[1.0, 2.0],
        );
    }
    assert_vector(b"\x80\n\x961\n2\n", &[-1.0, 2.0]);
    assert_vector(b"1\x85\n2", &[1.0, 2.0]);
    assert_vector(b"\xb5m\n1\n2\n", &[1.0, 2.0]);
    for (bytes, cause) in [
        (&b"PK\x03\x04"[..], ".npz"),
        (b"\xff\xfe1\x002", "damaged UTF-16"),
        (b"12\x00\x80?", "neither text"),
    ] {
        assert!(
            read(bytes, None).unwrap_err().to_string().contains(cause),
            "{cause}"
        );
    }
}

#[test]
fn tables_are_matrices_and_not_vectors() {
    for text in [
        "1,2,3\n4,5,6",
        "a;b;c;\n1;2;3;\n;;;\n4;5;6;\n;;;",
        "My data\n1 2 3\n4 5 6",
        "a,b,c\nkg,-,m\n1,2,3\n4,5,6",
        "[[1, 2, 3],\n [4, 5, 6]]",
        ",0,1,2\n0,1,2,3\n1,4,5,6",
    ] {
        let array = read(text, Some(I32)).unwrap();
        assert_eq!(array.shape(), [2, 3], "{text:?}");
        assert_eq!(array.as_slice::<i32>().unwrap(), [1, 2, 3, 4, 5, 6]);
        assert!(array.as_slice::<u32>().is_none());
        assert!(
            array
                .check_vector()
                .unwrap_err()
                .to_string()
                .contains("2 rows and 3 columns")
        );
    }
    assert_eq!(read("1 2 3", None).unwrap().shape(), [1, 3]);
    assert_eq!(read("1\n2\n3", None).unwrap().shape(), [3]);
}

#[test]
fn a_comma_with_two_readings_is_not_guessed() {
    for text in [
        "1,234",
        "1,5",
        "1,5\n2,5",
        "value\n1,234\n5,678",
        "1 234\n5 678",
    ] {
        let error = read(text, None).unwrap().check_vector().unwrap_err();
        assert!(
            error.to_string().contains("may be one number or 2"),
            "{text:?}: {error}"
        );
    }
    assert_refused("2\n1,5\n3", None, 2, "may be one number or 2");
    assert_refused("1,05\n2,50", None, 1, "may be one number or 2");
    assert_refused("1,000,000", None, 1, "may be one number or 3");
    assert_refused("1 000", None, 1, "may be one number or 2");
    assert_refused("1,5, 2,5", None, 1, "part of the numbers");
    assert_refused("\"1,234\"\n\"5,678\"", None, 1, "may be 1234 or 1.234");
    assert_refused("7;1.234;5.678", None, 1, "may be 1234 or 1.234");
    assert_refused("1,000;2,000", Some(I32), 1, "may be 1000 or 1.000");
    assert_refused("1,5;1\n2.5;1", None, 2, "another decimal mark");
    assert_vector("sep=,\n1,5", &[1.0, 5.0]);
    assert_vector("a,b\n1,5", &[1.0, 5.0]);
    assert_vector("100,200,300", &[100.0, 200.0, 300.0]);
    assert_vector("1,234;5,678", &[1.234, 5.678]);
    assert_vector("\"1,234\"\n0.5", &[1234.0, 0.5]);
}

#[test]
fn a_damaged_first_row_is_not_a_header() {
    for first in [
        "1.5x",
        "l.5",
        "1O",
        "1..5",
        "$5",
        "12 kg",
        "about 1.5",
        "N/A",
        "#N/A",
        "(4)",
        "５",
    ] {
        assert_refused(&format!("{first}\n2\n3"), None, 1, first);
        assert_refused(&format!("value\n{first}\n2\n3"), None, 2, first);
    }
    assert_refused("value\nabout 4\n2", None, 2, "about 4");
    assert_refused("1,abc,3\n4,5,6", None, 1, "`abc`");
    assert_refused("abc 2 3\n4 5 6", None, 1, "`abc`");
    assert_refused("x,y\nabc,2\n4,5", None, 2, "`abc`");
    assert_refused("0,1,2\n0.5,1.5,2.5", None, 1, "header or data");
    assert_refused("2022,2023,2024\n0.5,1.5,2.5", None, 1, "header or data");
}

#[test]
fn a_damaged_row_is_refused() {
    assert_refused("1\r\n\r\nabc\r\n3", None, 3, "`abc` is not a number");
    assert_refused("1\n#DIV/0!\n3", None, 2, "missing value");
    assert_refused("1 2 #N/A\n", None, 1, "missing value");
    assert_refused("1\n\"\"\n3", None, 2, "column 1 is empty");
    assert_refused("1,,3", None, 1, "column 2 is empty");
    assert_refused("1\t\t3\n4\t5\t", None, 1, "column 2 is empty");
    assert_refused("1,2,3\n4,5,", None, 2, "column 3 is empty");
    assert_refused("a,b,c\n1,2,\n4,5,", None, 2, "column 3 is empty");
    assert_refused("1,2,3\n4,5", None, 2, "2 values, but line 1 has 3");
    assert_refused("1\n\"2\"3", None, 2, "stray quote");
    assert_refused("1\n\"2\n3", None, 2, "stray quote");
    assert_refused("1\n2-", None, 2, "minus sign first");
    assert_refused("name,mass\nAda,2\nBo,3", None, 2, "`Ada`");
    assert_refused("value", None, 1, "no line is all numbers");
    assert_refused(",x\n3,1.5\n7,2.5", None, 2, "row numbers");
    assert_refused("index,x\n0,1.5\n1,2.5", None, 2, "row numbers");
    assert_refused("1\n\x1b[2J", None, 2, "\\u{1b}");
}

#[test]
fn a_value_must_fit_its_type() {
    assert_refused("1\n2147483648", Some(I32), 2, "outside i32");
    assert_refused("-1", Some(U32), 1, "outside u32");
    assert_refused("1e400", Some(U64), 1, "outside u64");
    for text in ["1.5", "1e-1", "NaN", "inf", "1.0000000000000000001"] {
        assert_refused(text, Some(I64), 1, "not a whole number");
    }
    assert_refused("1e39", Some(F32), 1, "too large for f32");
    assert_refused("1e-46", Some(F32), 1, "too small for f32");
    assert_refused("1e309", None, 1, "too large for f64");
    assert_refused("9007199254740993", None, 1, "--type i64");

    let whole = read("12.0 1.5e3 -0 0e-5 18446744073709551615.0", Some(U64)).unwrap();
    assert_eq!(whole.as_slice::<u64>().unwrap(), [12, 1500, 0, 0, u64::MAX]);
    // Rounding to f64 first would land on a tie, and then on 1.
    let once = read("1.00000005960464477539062500001", Some(F32)).unwrap();
    assert_eq!(once.as_slice::<f32>().unwrap(), [1.0 + f32::EPSILON]);
    let special = read("nan\n-Infinity\ninf\n0e5", None).unwrap();
    assert_eq!(
        format!("{:?}", special.as_slice::<f64>().unwrap()),
        "[NaN, -inf, inf, 0.0]"
    );
}

#[test]
fn whatever_is_skipped_or_assumed_is_noted() {
    for (text, note) in [
        ("abc\n1", "line 1: skipped `abc`"),
        ("1\n#2\n3", "line 2: skipped this comment"),
        ("1\n\n3", "line 2: skipped this empty row"),
        ("0\n0.5", "line 1: read `0` as data"),
        (",x\n0,5\n1,6", "skipped the first column"),
        ("1,234;2", "read `1,234` as 1.234"),
        ("9007199254740993", "rounded"),
        ("", "empty"),
        ("1,2 3,4", "commas as decimal marks"),
        ("mass\n1,5\n2,5", "read `1,5` as 2 columns"),
    ] {
        let notes: Vec<_> = read(text, Some(F64)).unwrap().notes().collect();
        assert!(
            notes.iter().any(|found| found.contains(note)),
            "{text:?}: {notes:?}"
        );
    }
    assert_eq!(read("1\n2\n\n", None).unwrap().notes().count(), 0);
}

#[test]
fn a_chosen_column_is_read_whatever_the_others_hold() {
    for text in [
        "name,mass\nAda,1.5\nBo,-2\n",
        "\u{feff}mass,day\r\n1.5,2024-05-01\r\n-2,\r\n\x1a",
        "name,mass\n\"Lovelace, \"\"Ada\"\"\",1.5\n\"1,2\",-2",
        "name,mass\n\"two\n\n# lines\",1.5\n5\" disk,-2",
        "#,name,mass\n1,Flat #4,1.5\n########,#N/A,-2",
        "name;mass;\nAda, Countess;1,5;\n;;\nBo;-2;",
        "sep=;\nname;mass\nAda;1,5\nBo;-2",
        "full name\tmass\nAda L\t1.5\n\t-2",
        "name mass\nAda 1,5\n\"Bo B\" -2",
        "     mass\nAda   1.5\nBo   -2.0",
        "age,mass\nAda,36,1.5\nBo,7,-2",
        "Survey, May\n\n# in kg\nname,mass\nAda,1.5\n# checked\nBo,-2",
        "mass\n1.5\n-2",
        "Name,MASS\nAda,1.5\nBo,-2",
        "Mass,mass\n7,1.5\n8,-2",
    ] {
        let array = read_column(text, "mass").unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(array.as_slice::<f64>().unwrap(), [1.5, -2.0], "{text:?}");
    }
    for text in [
        "a,b\nx,1.5\ny,-2",
        "x,1.5\ny,-2",
        "7,5 1,5\n8,5 -2",
        ",0\n0,1.5\n1,-2",
    ] {
        let array = read_column(text, "2").unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(array.as_slice::<f64>().unwrap(), [1.5, -2.0], "{text:?}");
    }
}

#[test]
fn a_chosen_column_is_not_guessed() {
    for (text, column, cause) in [
        ("a,b\nx,1\ny,2,3", "b", "line 3: this row has 3 cells"),
        ("a,b\n\"x\ny\",1\nz,", "b", "line 4: column 2 is empty"),
        (
            "a,b\n\"x,1\n\"y\",2",
            "b",
            "line 2: `\"x,1` has a stray quote",
        ),
        ("a,b\nx,1\ny,########", "b", "line 3: `########`"),
        ("a,b\nx,1\ny,2\nTotal,3", "b", "line 4: the row `Total`"),
        ("a,a\n1,2", "a", "--column 1 or --column 2"),
        ("a\n1,5\n2,5", "a", "one number or 2"),
        ("a\tb\n1,5\t1.234", "b", "may be 1234 or 1.234"),
        ("name,2023,total\nAda,1,2", "2", "header or data"),
        ("x,1.5x\ny,2", "2", "`1.5x`"),
    ] {
        let error = read_column(text, column).unwrap_err().to_string();
        assert!(error.contains(cause), "{text:?}: {error}");
    }
}

#[test]
fn a_row_that_starts_as_a_comment_does_is_not_dropped() {
    for (text, column) in [
        ("colour,v\n#ff0000,1\nblue,2\n#00ff00,4", "v"),
        ("colour,v\n#ff0000,1\n#0000ff,2\n#00ff00,4", "2"),
        ("colour v\n#ff0000 1\n# a comment\nblue 2\n#00ff00 4", "v"),
        ("#ff0000,1\nblue,2\n#00ff00,4", "2"),
        ("name;v\nx;1\n% growth;2\n# so;far\n//y;4", "v"),
    ] {
        let array = read_column(text, column).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(
            array.as_slice::<f64>().unwrap(),
            [1.0, 2.0, 4.0],
            "{text:?}"
        );
        assert!(String::from_iter(array.notes()).contains("fits the table"));
    }
    for text in ["a,b\nx,1\n# y,2", "a,b\n7,1\n#8,2", "a b\nx 1\n% 2"] {
        let error = read_column(text, "b").unwrap_err().to_string();
        assert!(error.contains("a comment or a row"), "{text:?}: {error}");
    }
    let titled = read_column("# run 1\n4 5 6\n7 8 9", "3").unwrap();
    assert_eq!(titled.as_slice::<f64>().unwrap(), [6.0, 9.0]);
}

#[test]
fn no_line_among_the_data_is_skipped_silently() {
    assert_refused("1\n########\n3", None, 2, "too wide for its column");
    assert_refused("1\t2\t####", None, 1, "too wide for its column");
    assert_refused("a,b\n####,2\n3,4", None, 2, "too wide for its column");
    assert_refused("1\n#YOK\n3", None, 2, "missing value");
    for (text, note) in [
        ("1\n#UNHEARD\n3", "line 2: skipped this comment: `#UNHEARD`"),
        (
            "# run 1\n1\n// x\n3",
            "line 3: skipped this comment: `// x`",
        ),
        ("1\n#####\n# two\n3", "line 2: skipped this comment"),
        ("x\n#####\n1\n3", "line 2: skipped this comment"),
        ("1\n#a\n#b\n#c\n#d\n#e\n#f\n#g\n3", "2 more comments"),
    ] {
        assert_vector(text, &[1.0, 3.0]);
        let notes = String::from_iter(read(text, None).unwrap().notes());
        assert!(notes.contains(note), "{text:?}: {notes}");
    }
}

#[test]
fn a_header_one_cell_short_means_row_labels() {
    for text in [
        "     a    b\n0  1.5  2.5\n1  3.5  4.5",
        "     a    b\n7  1.5  2.5\n3  3.5  4.5",
        "   body mass    b\n0        1.5  2.5\n1        3.5  4.5",
        "a,b\n0,1.5,2.5\n1,3.5,4.5",
    ] {
        let array = read(text, None).unwrap();
        assert_eq!(
            array.as_slice::<f64>().unwrap(),
            [1.5, 2.5, 3.5, 4.5],
            "{text:?}"
        );
    }
    assert_vector("     a\n0  100\n1  200", &[100.0, 200.0]);
    // Nothing tells this from a title of two words.
    let notes = String::from_iter(read("x y\n1 2 3", None).unwrap().notes());
    assert!(
        notes.contains("--header") && notes.contains("--skip 1"),
        "{notes}"
    );
    let unclear = "a b\n1 5 6\n2 7 8";
    assert_refused(unclear, None, 1, "--header");
    let part = Part {
        header: Some(true),
        ..Part::default()
    };
    let array = read_part(unclear, None, &part).unwrap();
    assert_eq!(array.as_slice::<f64>().unwrap(), [5.0, 6.0, 7.0, 8.0]);
}

#[test]
fn a_series_a_name_with_a_fraction_and_trailing_commas_are_read() {
    for text in [
        "\t0\n0\t15\n1\t7\n",
        "\tmass\n0\t15\n1\t7\n",
        "PM2.5\n15\n7",
        "PM2.5 (µg/m³),pm_10\n15,7",
        "15,\n7,\n",
        "15,\n7\n",
        "count\n15,\n7,",
    ] {
        assert_vector(text, &[15.0, 7.0]);
    }
}

#[test]
fn no_text_causes_a_panic() {
    let pieces = [
        "1", "0", "234", ".", ",", ";", " ", "\t", "\n", "\n", "\"", "-", "−", "e", "#", "[", "x",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..500 {
        let text: String = (0..random.usize(..10))
            .map(|_| random.choice(pieces).unwrap())
            .collect();
        let reads = [
            read(&text, None),
            read_column(&text, "1"),
            read_column(&text, "x"),
        ];
        for array in reads.into_iter().flatten() {
            let count = array.as_slice::<f64>().unwrap().len();
            assert_eq!(count, array.shape().iter().product::<usize>(), "{text:?}");
            accepted += 1;
        }
    }
    assert!(accepted > 25);
}
