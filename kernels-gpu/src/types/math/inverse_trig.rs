//! The inverses of the sine, cosine and tangent.

use super::{polynomial::Polynomial, quadrant::quarter_turn, real::Real};

/// `(asin s - s) / s³` in `s²`, for `s` up to a half.
const ASIN: Polynomial<5, 12> = Polynomial {
    single: [0.16666752, 0.0749531, 0.045469023, 0.024185468, 0.042157095],
    double: [
        0.16666666666665408,
        0.07500000000337091,
        0.044642856828283825,
        0.030381959138314686,
        0.022371758026091208,
        0.017359705043117908,
        0.013885233360544877,
        0.012169222068289453,
        0.0065279418331335454,
        0.019528331258015206,
        -0.01622432435156115,
        0.031912301004059326,
    ],
};

/// `(atan t - t) / t³` in `t²`, for `t` up to one.
const ATAN: Polynomial<8, 20> = Polynomial {
    single: [
        -0.33333153,
        0.19993769,
        -0.14211023,
        0.1066588,
        -0.075519525,
        0.043208793,
        -0.01636605,
        0.0029202239,
    ],
    double: [
        -0.3333333333333307,
        0.19999999999951776,
        -0.1428571428258985,
        0.11111111007391536,
        -0.09090907008599941,
        0.07692279897399042,
        -0.06666404486409823,
        0.05880530151916444,
        -0.05253528196574616,
        0.0472235284715586,
        -0.042192546470958325,
        0.03664337396410333,
        -0.029906071374418534,
        0.021987459510235903,
        -0.013902922979937215,
        0.007198119441768598,
        -0.0028857247309687787,
        0.0008315985291067216,
        -0.00015221923505206672,
        1.3230780495122315e-5,
    ],
};

#[inline]
pub fn asin<T: Real>(x: T) -> T {
    let (is_folded, angle) = folded_asin(x.abs());
    let size = if is_folded {
        turn_by(T::ONE, T::of(-2.0), angle)
    } else {
        angle.0 + angle.1
    };
    size.copysign(x)
}

#[inline]
pub fn acos<T: Real>(x: T) -> T {
    let (is_folded, angle) = folded_asin(x.abs());
    let sign = T::ONE.copysign(x);
    let (quarters, factor) = if is_folded {
        (T::ONE - sign, sign + sign)
    } else {
        (T::ONE, -sign)
    };
    turn_by(quarters, factor, angle)
}

#[inline]
pub fn atan<T: Real>(x: T) -> T {
    atan2(x, T::ONE)
}

#[inline(always)]
pub fn atan2<T: Real>(y: T, x: T) -> T {
    let (rise, run) = (y.abs(), x.abs());
    let is_steep = rise > run;
    let (short, long) = if is_steep { (run, rise) } else { (rise, run) };
    // Two zeros or two infinities have no quotient.
    let slope = match short == long {
        true if long == T::ZERO => T::ZERO,
        true => T::ONE,
        false => short / long,
    };
    let square = slope * slope;
    let angle = slope.fma_with_error(square * ATAN.at(square), slope);
    let sign = T::ONE.copysign(x);
    let (quarters, factor) = if is_steep {
        (T::ONE, -sign)
    } else {
        (T::ONE - sign, sign)
    };
    turn_by(quarters, factor, angle).copysign(y)
}

/// Whether `size` is above a half, and as a sum its arcsine if not, or half its arccosine if so.
#[inline(always)]
fn folded_asin<T: Real>(size: T) -> (bool, (T, T)) {
    let is_folded = size > T::of(0.5);
    let (sine, square) = if is_folded {
        let square = size.fma(T::of(-0.5), T::of(0.5));
        (square.sqrt(), square)
    } else {
        (size, size * size)
    };
    (is_folded, (sine, sine * square * ASIN.at(square)))
}

/// `quarters * π / 2 + factor * angle`, where `angle` is a sum.
#[inline(always)]
fn turn_by<T: Real>(quarters: T, factor: T, angle: (T, T)) -> T {
    let (turn, turn_tail) = quarter_turn::<T>();
    let (head, error) = factor.fma_with_error(angle.0, quarters * turn);
    head + factor.fma(angle.1, quarters.fma(turn_tail, error))
}
