//! Reading `.npy`, and writing either format.

use host::cli::files::{self, Array, FileError};
use kernels_gpu::{Number, NumberType};
use std::fs;

/// A file of format 1.0, padded as NumPy pads it.
fn npy(descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}");
    [
        b"\x93NUMPY\x01\x00\x76\x00",
        format!("{header:117}\n").as_bytes(),
        data,
    ]
    .concat()
}

fn read(bytes: &[u8], wanted: Option<NumberType>) -> Result<Array, FileError> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("data.npy");
    fs::write(&path, bytes).unwrap();
    files::read(&path, wanted)
}

#[test]
fn a_native_file_is_mapped() {
    let descr = if cfg!(target_endian = "little") {
        "'<f4'"
    } else {
        "'>f4'"
    };
    let array = read(
        &npy(descr, false, "(2,)", bytemuck::bytes_of(&[1.5f32, -2.0])),
        None,
    )
    .unwrap();
    assert!(array.is_mapped());
    assert_eq!(array.number_type(), NumberType::F32);
    assert_eq!(array.as_slice::<f32>().unwrap(), [1.5, -2.0]);
}

#[test]
fn either_byte_order_and_fortran_order_give_rows() {
    let by_column = [0i64, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11];
    let little = by_column.map(i64::to_le_bytes);
    let big = by_column.map(i64::to_be_bytes);
    for (descr, data) in [("'<i8'", little), ("'>i8'", big)] {
        let array = read(&npy(descr, true, "(2, 3, 2)", data.as_flattened()), None).unwrap();
        assert_eq!(array.shape(), [2, 3, 2]);
        assert_eq!(array.as_slice::<i64>().unwrap(), Vec::from_iter(0..12));
    }
    let scalar = read(&npy("'>u4'", false, "()", &[0, 0, 1, 2]), None).unwrap();
    assert_eq!(scalar.as_slice::<u32>().unwrap(), [258]);
}

#[test]
fn every_spelling_of_a_header_is_read() {
    let values = [1.5f64, -2.0, 3.0];
    let (little, big) = (values.map(f64::to_le_bytes), values.map(f64::to_be_bytes));
    let native = values.map(f64::to_ne_bytes);
    for (descr, shape, data) in [
        ("'<f8'", "(3L,)", little),
        ("u'<f8'", "(1L, 3L)", little),
        ("\"<f8\"", "(\n3,\n)", little),
        ("'=f8'", "(3,)", native),
        ("'|f8'", "(3,)", native),
        ("'f8'", "(3,)", native),
        ("'float64'", "(3,)", native),
        ("'<d'", "(3,)", little),
        ("'>d'", "(3,)", big),
    ] {
        let array = read(&npy(descr, false, shape, data.as_flattened()), None);
        let array = array.unwrap_or_else(|error| panic!("{descr} {shape}: {error}"));
        assert_eq!(array.as_slice::<f64>().unwrap(), values, "{descr} {shape}");
    }
    use NumberType::*;
    for (descr, ty, size) in [
        ("'<f'", F32, 4),
        ("'<i'", I32, 4),
        ("'I'", U32, 4),
        ("'=q'", I64, 8),
        ("'>Q'", U64, 8),
    ] {
        let array = read(&npy(descr, false, "(1,)", &vec![0; size]), None).unwrap();
        assert_eq!(array.number_type(), ty, "{descr}");
    }
    let error = read(&npy("'<h'", false, "(1,)", &[0; 2]), None).unwrap_err();
    assert!(error.to_string().contains("holds int16"), "{error}");
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let good = npy("'<f4'", false, "(2,)", &[0; 8]);
    for (bytes, cause) in [
        (
            npy("'<f4'", false, "(1000000000000,)", &[0; 8]),
            "only 8 bytes follow",
        ),
        (
            npy("'<f4'", false, "(4294967296, 4294967296)", &[]),
            "over 2^64 elements",
        ),
        (npy("'<f4'", false, "(-1,)", &[]), "damaged"),
        (npy("'<f4'", false, "(2,)", &[0; 9]), "1 bytes follow"),
        (good.repeat(2), "several arrays"),
        (npy("'<f2'", false, "(1,)", &[0; 2]), "float16"),
        (npy("'|u1'", false, "(1,)", &[0]), "uint8"),
        (npy("'|b1'", false, "(1,)", &[0]), "bool"),
        (npy("'<c8'", false, "(1,)", &[0; 8]), "complex64"),
        (npy("'|O'", false, "(1,)", &[0; 8]), "Python objects"),
        (npy("[('a', '<f4')]", false, "(1,)", &[0; 4]), "records"),
        (
            b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".to_vec(),
            "ends inside its header",
        ),
        (b"1\n2\n".to_vec(), "does not start as a .npy"),
    ] {
        let error = read(&bytes, None).unwrap_err().to_string();
        assert!(
            error.contains("data.npy: ") && error.contains(cause),
            "{cause}: {error}"
        );
    }
    for len in 0..good.len() {
        assert!(read(&good[..len], None).is_err(), "{len}");
    }
    let error = read(&good, Some(NumberType::F64)).unwrap_err();
    assert!(error.to_string().contains("holds f32, not f64"));
}

fn round_trips<T: Number>() {
    let directory = tempfile::tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(2);
    let edges = [T::LOWEST, T::HIGHEST, T::from_word(1)];
    let edges = edges
        .into_iter()
        .chain([-0.0, f64::NAN, -f64::NAN].map(T::from_f64));
    let rest = std::iter::repeat_with(|| T::from_word(random.u64(..)));
    let values: Vec<T> = edges
        .chain(rest.filter(|x| !x.to_f64().is_nan()))
        .take(600)
        .collect();
    for name in ["a.npy", "a.txt", "a.CSV", "a.tsv"] {
        for shape in [&[600][..], &[20, 30], &[1, 600], &[300, 2], &[1], &[0]] {
            let path = directory.path().join(name);
            let values = &values[..shape.iter().product()];
            files::write(&path, values, shape).unwrap();
            let array = files::read(&path, Some(T::TYPE)).unwrap();
            assert_eq!(array.shape(), shape, "{name}");
            let words = |values: &[T]| values.iter().map(|x| x.to_word()).collect::<Vec<_>>();
            assert_eq!(
                words(array.as_slice().unwrap()),
                words(values),
                "{name} {shape:?}"
            );
        }
    }
}

#[test]
fn what_is_written_reads_back_bit_for_bit() {
    round_trips::<f32>();
    round_trips::<f64>();
    round_trips::<i32>();
    round_trips::<u32>();
    round_trips::<i64>();
    round_trips::<u64>();
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("out.txt");
    fs::write(&path, "old").unwrap();
    let error = files::write_whole(&path, |out| {
        out.write_all(&[b'x'; 100_000])?;
        Err(std::io::Error::other("disk full"))
    });
    assert!(
        error
            .unwrap_err()
            .to_string()
            .contains("out.txt: cannot write: disk full")
    );
    assert!(files::write(&path, &[1.0f32], &[2]).is_err());
    files::check_writable(&path).unwrap();
    assert!(files::check_writable(directory.path()).is_err());
    assert!(files::check_writable(&directory.path().join("missing/out.txt")).is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn replacing_a_file_keeps_links_permissions_and_mapped_input() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let directory = tempfile::tempdir().unwrap();
    let [path, link] = ["a.npy", "link.npy"].map(|name| directory.path().join(name));
    symlink("a.npy", &link).unwrap();
    files::write(&link, &[1u32, 2], &[2]).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    let input = files::read(&path, None).unwrap();
    files::write(&link, &[3u32], &[1]).unwrap();
    assert!(link.is_symlink());
    assert_eq!(
        fs::metadata(&path).unwrap().permissions().mode() & 0o777,
        0o640
    );
    assert_eq!(input.as_slice::<u32>().unwrap(), [1, 2]);
    assert_eq!(
        files::read(&path, None).unwrap().as_slice::<u32>().unwrap(),
        [3]
    );
}
