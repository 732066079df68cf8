//! The steps of the statistics, and of the operations that order a vector.

use super::steps::{Data, Steps};
use super::vector::put;
use crate::ops::{self, Order};
use crate::reference::{Cores, Element, cpu, statistics, validate};

pub fn argmin<T: Element>() -> Steps<T, u64> {
    arg_extreme::<T, false>()
}

pub fn argmax<T: Element>() -> Steps<T, u64> {
    arg_extreme::<T, true>()
}

fn arg_extreme<T: Element, const IS_GREATEST: bool>() -> Steps<T, u64> {
    fn index<T: Element>(cores: Cores, input: &[T], is_greatest: bool) -> u64 {
        statistics::arg_extreme(cores, input, is_greatest).expect("the task has elements") as u64
    }
    Steps {
        tuned: |c| match IS_GREATEST {
            true => ops::argmax(c.stream, &c.a, c.output),
            false => ops::argmin(c.stream, &c.a, c.output),
        },
        textbook: None,
        chunked: None,
        cpu: |cores, d, output| output[0] = index(cores, d.a, IS_GREATEST),
        validate: |d, output, _| validate::equal(output, &[index(Cores::All, d.a, IS_GREATEST)]),
    }
}

pub fn mean<T: Element>() -> Steps<T, f64> {
    Steps {
        tuned: |c| ops::mean(c.stream, &c.a, c.output),
        textbook: None,
        chunked: None,
        cpu: |cores, d, output| output[0] = statistics::mean(cores, d.a),
        validate: |d, output, _| statistics::check_mean(d.a, output[0]),
    }
}

pub fn variance<T: Element>() -> Steps<T, f64> {
    Steps {
        tuned: |c| ops::variance(c.stream, &c.a, c.task.ddof, c.output),
        cpu: |cores, d, output| output[0] = statistics::variance(cores, d.a, d.task.ddof),
        validate: |d, output, _| statistics::check_variance(d.a, d.task.ddof, output[0]),
        ..mean()
    }
}

pub fn quantile<T: Element>() -> Steps<T, f64> {
    Steps {
        tuned: |c| ops::quantiles(c.stream, &c.a, &[c.task.fraction], c.output),
        cpu: |cores, d, output| output[0] = statistics::quantile(cores, d.a, d.task.fraction).0,
        validate: |d, output, _| statistics::check_quantile(d.a, d.task.fraction, output[0]),
        ..mean()
    }
}

pub fn sort<T: Element>() -> Steps<T> {
    fn on_cpu<T: Element>(cores: Cores, d: Data<T>, output: &mut [T]) {
        cpu::sort(cores, d.a, output);
        if d.task.order == Order::Descending {
            output.reverse();
        }
    }
    Steps {
        tuned: |c| ops::sort(c.stream, c.a, c.task.order),
        textbook: None,
        chunked: None,
        cpu: |cores, d, output| on_cpu(cores, d, output),
        validate: |d, output, _| {
            let mut expected = bytemuck::zeroed_vec(d.a.len());
            on_cpu(Cores::All, d, &mut expected);
            validate::equal(output, &expected)
        },
    }
}

pub fn top_k<T: Element>() -> Steps<T> {
    fn greatest<T: Element>(cores: Cores, d: Data<T>) -> Vec<T> {
        let mut sorted = statistics::sorted(cores, d.a);
        sorted.reverse();
        sorted.truncate(d.task.k);
        sorted
    }
    Steps {
        tuned: |c| {
            let mut indices = c.stream.device().alloc::<u64>(c.task.k)?;
            ops::top_k(
                c.stream,
                &c.a,
                Order::Descending,
                &mut { c.output },
                &mut indices,
            )
        },
        cpu: |cores, d, output| output.copy_from_slice(&greatest(cores, d)),
        validate: |d, output, _| validate::equal(output, &greatest(Cores::All, d)),
        ..sort()
    }
}

pub fn unique<T: Element>() -> Steps<T> {
    fn distinct<T: Element>(cores: Cores, input: &[T]) -> Vec<T> {
        let mut sorted = statistics::sorted(cores, input);
        sorted.dedup_by(|a, b| a.order(b).is_eq());
        sorted
    }
    Steps {
        tuned: |c| {
            let mut sorted = c.stream.duplicate(&c.a)?;
            ops::sort(c.stream, &mut sorted, Order::Ascending)?;
            ops::dedup(c.stream, &sorted, &mut { c.output }, &mut { c.count })
        },
        cpu: |cores, d, output| {
            let count = put(&distinct(cores, d.a), output);
            *output = &mut std::mem::take(output)[..count];
        },
        validate: |d, output, _| validate::equal(output, &distinct(Cores::All, d.a)),
        ..sort()
    }
}
