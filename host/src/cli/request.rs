//! Turns an operation's flags and files into a task.

use super::failure::refuse;
use super::inputs::{self, Input};
use super::table::{Layout, Operation, Output, Size, Task};
use super::{Failure, Form, Values, bounds, console};
use crate::ops::Order;
use clap::ArgMatches;
use kernels_gpu::NumberType;

/// What the user asked for.
pub struct Request {
    pub task: Task,
    pub form: Form,
    /// The files' numbers, or none if the data is to be random.
    pub inputs: Vec<Values>,
    /// The shape of the files of an element-wise vector operation, if it has several dimensions.
    array_shape: Option<Vec<usize>>,
}

impl Request {
    pub fn new(operation: &'static Operation, matches: &ArgMatches) -> Result<Self, Failure> {
        let wanted = flag::<NumberType>(matches, "type");
        let inputs = inputs::read(operation, matches, wanted)?;
        let (number_type, size) = match &inputs[..] {
            [] => (
                wanted.unwrap_or(operation.types[0]),
                random_size(operation, matches),
            ),
            [first, ..] if operation.is_matrix() => (
                first.array.number_type(),
                matrix_size(operation, matches, &inputs)?,
            ),
            [first, ..] => (first.array.number_type(), vector_size(operation, &inputs)?),
        };
        let given = |name| flag::<String>(matches, name).is_some();
        if operation.output == Output::Counts
            && !inputs.is_empty()
            && !(given("min") && given("max"))
        {
            refuse!("the histogram of a file needs --min and --max");
        }
        let mut task = Task::new(operation, number_type, size);
        task.exclusive = flag(matches, "exclusive").unwrap_or(false);
        if flag(matches, "descending") == Some(true) {
            task.order = Order::Descending;
        }
        task.ddof = flag(matches, "ddof").unwrap_or(task.ddof);
        task.fraction = flag(matches, "q").unwrap_or(task.fraction);
        task.k = flag(matches, "k").unwrap_or(task.k);
        task.bins = flag(matches, "bins").unwrap_or(task.bins);
        task.check()?;
        bounds::apply(matches, &mut task)?;
        let form = match (flag(matches, "grid"), flag(matches, "block")) {
            (None, None) => Form::Tuned,
            (grid, block) => Form::Textbook { grid, block },
        };
        let array_shape = match &inputs[..] {
            [a, _] if !a.is_flat() => Some(a.array.shape().to_vec()),
            _ => None,
        };
        let inputs = inputs.into_iter().map(|input| input.array.into()).collect();
        Ok(Self {
            task,
            form,
            inputs,
            array_shape,
        })
    }

    /// The shape in which to save an output of `len` elements.
    pub fn output_shape(&self, len: usize) -> Vec<usize> {
        let Size { rows, cols, .. } = self.task.size;
        match (self.task.operation.output, &self.array_shape) {
            (Output::Transposed, _) => vec![cols, rows],
            _ if self.task.operation.is_matrix() => vec![rows, cols],
            (Output::Elements, Some(shape)) => shape.clone(),
            _ => vec![len],
        }
    }
}

/// A flag's value, if the subcommand has the flag and it was given.
pub fn flag<T: Clone + Send + Sync + 'static>(matches: &ArgMatches, name: &str) -> Option<T> {
    matches.try_get_one(name).ok().flatten().cloned()
}

fn random_size(operation: &Operation, matches: &ArgMatches) -> Size {
    let side = |name, usual| flag(matches, name).or(flag(matches, "n")).unwrap_or(usual);
    let matrix = |usual| Size {
        rows: side("rows", usual),
        inner: side("inner", usual),
        cols: side("cols", usual),
    };
    match operation.layout {
        Layout::Vector => Size::vector(side("n", 1 << 20)),
        Layout::Steps => Size::vector(side("steps", 10_000)),
        Layout::Matrix => matrix(1024),
        Layout::Product => matrix(256),
    }
}

fn vector_size(operation: &Operation, inputs: &[Input]) -> Result<Size, Failure> {
    inputs
        .iter()
        .try_for_each(|input| input.array.check_vector())?;
    match inputs {
        [a, b] if a.len() != b.len() => {
            refuse!(
                "unequal lengths: {a} has {} elements, but {b} has {}",
                a.len(),
                b.len()
            )
        }
        [a, b] if !a.is_flat() && !b.is_flat() && a.array.shape() != b.array.shape() => {
            refuse!(
                "unequal shapes: {a} is {:?}, but {b} is {:?}",
                a.array.shape(),
                b.array.shape()
            )
        }
        [a] if !a.is_flat() => console::tell(&format!(
            "note: {} takes {a}, of shape {:?}, as one vector, row by row",
            operation.name,
            a.array.shape()
        )),
        _ => {}
    }
    Ok(Size::vector(inputs[0].len()))
}

fn matrix_size(
    operation: &Operation,
    matches: &ArgMatches,
    inputs: &[Input],
) -> Result<Size, Failure> {
    let product = operation.layout == Layout::Product;
    let (a, b) = (&inputs[0], &inputs[inputs.len() - 1]);
    let (mut rows, mut inner) = a.sides(matches, "rows", if product { "inner" } else { "cols" })?;
    let (b_rows, mut cols) = b.sides(matches, if product { "inner" } else { "rows" }, "cols")?;
    let sizes = format!("{a} is {rows} × {inner}, but {b} is {b_rows} × {cols}");
    if product && inner != b_rows {
        let open = |name| flag::<usize>(matches, name).is_none();
        if a.array.is_vector() && a.len() == b_rows && open("rows") && open("inner") {
            (rows, inner) = (1, b_rows);
        } else if b.array.is_vector() && b.len() == inner && open("inner") && open("cols") {
            cols = 1;
        } else {
            refuse!("{sizes}; the first must have as many columns as the second has rows");
        }
    } else if !product && (rows, inner) != (b_rows, cols) {
        refuse!("unequal shapes: {sizes}");
    }
    Ok(Size { rows, inner, cols })
}

impl Input<'_> {
    fn len(&self) -> usize {
        self.array
            .shape()
            .iter()
            .fold(1, |len, side| len.saturating_mul(*side))
    }

    /// Whether it is one row or one column.
    fn is_flat(&self) -> bool {
        self.array.shape().iter().filter(|side| **side != 1).count() <= 1
    }

    /// Its rows and columns. The two flags fold a flat file, and must agree with any other.
    fn sides(
        &self,
        matches: &ArgMatches,
        rows_flag: &str,
        cols_flag: &str,
    ) -> Result<(usize, usize), Failure> {
        let (own, len) = match *self.array.shape() {
            [] | [_] => ((self.len(), 1), self.len()),
            [rows, cols] => ((rows, cols), self.len()),
            ref shape => refuse!("{self} has the shape {shape:?}, but a matrix has two dimensions"),
        };
        let (rows, cols) = (
            flag::<usize>(matches, rows_flag),
            flag::<usize>(matches, cols_flag),
        );
        if (rows.unwrap_or(own.0), cols.unwrap_or(own.1)) == own {
            return Ok(own);
        }
        let other = |side: Option<usize>| len.checked_div(side?);
        if let Some((rows, cols)) = rows.or(other(cols)).zip(cols.or(other(rows)))
            && self.is_flat()
            && rows.checked_mul(cols) == Some(len)
        {
            return Ok((rows, cols));
        }
        let given = [(rows_flag, rows), (cols_flag, cols)]
            .map(|(name, side)| side.map(|side| format!(" --{name} {side}")));
        let given = String::from_iter(given.into_iter().flatten());
        refuse!("{self} is {} × {}, which does not fit{given}", own.0, own.1)
    }
}
