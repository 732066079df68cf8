//! The steps of the operations on matrices.

use super::steps::Steps;
use super::{Task, vector};
use crate::ops::{self, textbook};
use crate::reference::{Element, cpu, validate};
use kernels_gpu::matmul::split;

fn sides(task: &Task) -> (usize, usize) {
    (task.size.rows, task.size.cols)
}

fn product(task: &Task) -> (usize, usize, usize) {
    (task.size.rows, task.size.inner, task.size.cols)
}

pub fn add<T: Element>() -> Steps<T> {
    Steps {
        tuned: |c| ops::matadd(c.stream, &c.a, c.b, sides(c.task), c.output),
        textbook: Some(|c, shape| {
            textbook::matadd(c.stream, shape, &c.a, c.b, sides(c.task), c.output)
        }),
        ..vector::add()
    }
}

pub fn transpose<T: Element>() -> Steps<T> {
    Steps {
        tuned: |c| ops::transpose(c.stream, &c.a, sides(c.task), c.output),
        textbook: Some(|c, shape| {
            textbook::transpose(c.stream, shape, &c.a, sides(c.task), c.output)
        }),
        chunked: None,
        cpu: |cores, d, output| cpu::transpose(cores, d.a, sides(d.task), output),
        validate: |d, output, _| validate::transpose(d.a, sides(d.task), output),
    }
}

pub fn multiply<T: Element>() -> Steps<T> {
    Steps {
        tuned: |c| ops::matrix::matmul_in_pieces(c.stream, &c.a, c.b, product(c.task), c.output),
        textbook: Some(|c, shape| {
            textbook::matmul(c.stream, shape, &c.a, c.b, product(c.task), c.output)
        }),
        chunked: None,
        cpu: |cores, d, output| cpu::matmul(cores, d.a, d.b, product(d.task), output),
        validate: |d, output, textbook| {
            let size = product(d.task);
            let depth = textbook.map_or(split::depth(size), |_| size.1);
            validate::matmul(d.a, d.b, size, output, depth)
        },
    }
}
