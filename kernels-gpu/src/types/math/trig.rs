//! The sine, cosine and tangent, from polynomials on the eighth of a turn either side of zero.

use super::polynomial::{Polynomial, horner};
use super::{quadrant::reduce, real::Real};

/// `(sin r - r) / r³` in `r²`.
const SIN: Polynomial<3, 6> = Polynomial {
    single: [-0.16666654, 0.008332114, -0.00019509417],
    double: [
        -0.1666666666666663,
        0.008333333333321917,
        -0.00019841269829456667,
        2.7557313581574285e-6,
        -2.5050742211182907e-8,
        1.5895937372056172e-10,
    ],
};

/// `(cos r - 1) / r²` in `r²`.
const COS: Polynomial<4, 7> = Polynomial {
    single: [-0.5, 0.04166664, -0.0013887155, 2.4416722e-5],
    double: [
        -0.5,
        0.04166666666666658,
        -0.001388888888887135,
        2.480158728793077e-5,
        -2.755731394368902e-7,
        2.0875671962124272e-9,
        -1.135716950142929e-11,
    ],
};

/// `(tan r - r) / r³` in `r²`.
const TAN: Polynomial<6, 14> = Polynomial {
    single: [
        0.3333314,
        0.1333922,
        0.05337625,
        0.024556175,
        0.0029159565,
        0.009507214,
    ],
    double: [
        0.33333333333332776,
        0.13333333333414754,
        0.05396825392662188,
        0.02186948960987225,
        0.008863219154001798,
        0.0035922891599531703,
        0.0014547575155987415,
        0.0005950665374828176,
        0.0002223747540214069,
        0.00013653549512283582,
        -2.6399563759164872e-5,
        8.946410954367725e-5,
        -4.488265134253072e-5,
        2.0864667782552205e-5,
    ],
};

/// The coefficients of an `f64` sine and cosine. Loading one row is faster than evaluating both.
#[repr(align(16))]
struct Row([f64; 7]);

static ROWS: [Row; 2] = {
    let [a, b, c, d, e, f] = SIN.double;
    [Row([a, b, c, d, e, f, 0.0]), Row(COS.double)]
};

#[inline]
pub fn sin<T: Real>(x: T) -> T {
    let (r, n) = reduce(x);
    turned_sine(r, n)
}

#[inline]
pub fn cos<T: Real>(x: T) -> T {
    let (r, n) = reduce(x);
    turned_sine(r, n.wrapping_add(1))
}

#[inline]
pub fn sin_cos<T: Real>(x: T) -> (T, T) {
    let (r, n) = reduce(x);
    (
        either_curve(r, n, None),
        either_curve(r, n.wrapping_add(1), None),
    )
}

#[inline]
pub fn tan<T: Real>(x: T) -> T {
    let (r, n) = reduce(x);
    let square = r * r;
    let (tangent, error) = (square * r).fma_with_error(TAN.at(square), r);
    if n & 1 == 0 {
        return tangent;
    }
    let inverse = tangent.quick_recip().negated();
    if T::IS_DOUBLE {
        inverse.fma(error.fma(inverse, tangent.fma(inverse, T::ONE)), inverse)
    } else {
        inverse
    }
}

/// `sin(r + n π / 2)`.
#[inline(always)]
fn turned_sine<T: Real>(r: T, n: i32) -> T {
    let row = || horner(&ROWS[(n & 1) as usize].0, r * r);
    either_curve(r, n, T::IS_DOUBLE.then(row))
}

/// `sin(r + n π / 2)`. `polynomial` is the value of the one that `n` selects, if that is known.
#[inline(always)]
fn either_curve<T: Real>(r: T, n: i32, polynomial: Option<T>) -> T {
    let square = r * r;
    // Adding zero makes the cube of -0 positive, and so its sine negative.
    let cube = square.fma(r, T::ZERO);
    let sine = cube.fma(polynomial.unwrap_or_else(|| SIN.at(square)), r);
    let cosine = square.fma(polynomial.unwrap_or_else(|| COS.at(square)), T::ONE);
    let value = if n & 1 == 0 { sine } else { cosine };
    value.with_high_word(value.high_word() ^ ((n & 2) << 30))
}
