//! The error function and its complement.

use super::{exp::ln_2, polynomial::Polynomial, real::Real};
use core::f64::consts::LOG2_E;

/// `erf(x) / x - 1` in `x²`, below one.
const ERF_NEAR: Polynomial<7, 12> = Polynomial {
    single: [
        0.12837917,
        -0.37612626,
        0.11283583,
        -0.026853692,
        0.005188074,
        -0.0008007878,
        7.846108e-5,
    ],
    double: [
        0.12837916709551256,
        -0.3761263890318346,
        0.11283791670942667,
        -0.026866170642932893,
        0.005223977604946924,
        -0.0008548325882234707,
        0.00012055292359559529,
        -1.4924691638787812e-5,
        1.6446902625888793e-6,
        -1.6204719437279274e-7,
        1.3704646789973222e-8,
        -7.768521395763295e-10,
    ],
};

/// The fourth root of `erfc x` in `x - 1`, from one on.
const ERF_FAR: Polynomial<9, 21> = Polynomial {
    single: [
        0.6297695,
        -0.41548586,
        0.00433171,
        0.050767522,
        -0.0036173256,
        -0.0056438087,
        0.0014377917,
        -1.78853e-5,
        -1.9379037e-5,
    ],
    double: [
        0.6297695139034098,
        -0.41548532216163453,
        0.004315721726875747,
        0.05089054942426009,
        -0.004030979479212136,
        -0.0049308298358486085,
        0.0007767952287153905,
        0.0002961151370487177,
        -7.340325801725348e-5,
        -9.500542431192862e-6,
        3.6229561359851113e-6,
        2.6704146677229903e-7,
        -1.4105882231295568e-7,
        -6.529502813321478e-9,
        1.998954645068848e-9,
        2.367922711241637e-9,
        -9.76580701109299e-10,
        1.770280539700562e-10,
        -1.791790318339043e-11,
        9.940065726607776e-13,
        -2.3756602615398733e-14,
    ],
};

/// `erfc x = e^-x² / (1 + x (√π + NUMERATOR / DENOMINATOR))`, for positive `x`. The quotient is a
/// small part of the divisor, so its rounding errors hardly count.
const NUMERATOR: Polynomial<4, 10> = Polynomial {
    single: [-0.6440737, -0.55806565, -0.22189192, -0.038440477],
    double: [
        -0.6440746838100031,
        -1.2516065829141398,
        -1.2085269276774862,
        -0.7452455216640893,
        -0.32030347022261857,
        -0.09906705058748383,
        -0.022036010851478764,
        -0.003408716234714084,
        -0.00033502287413042156,
        -1.6156250396973693e-5,
    ],
};

const DENOMINATOR: Polynomial<5, 11> = Polynomial {
    single: [1.0, 1.2906699, 0.78693, 0.25580394, 0.038445417],
    double: [
        1.0,
        2.367498934485513,
        2.7754742182959804,
        2.083843937330687,
        1.099741744682843,
        0.42444938751104716,
        0.12119402838649743,
        0.025316960582024685,
        0.00371831161669972,
        0.00034934097823315535,
        1.615625039706441e-5,
    ],
};

/// `e^-r / 2^HEADROOM`, for `r` of at most `ln 2 / 2` in size.
const DECAY: Polynomial<7, 12> = Polynomial {
    single: [
        8.6736174e-19,
        -8.6736174e-19,
        4.336808e-19,
        -1.4455899e-19,
        3.6142028e-20,
        -7.259037e-21,
        1.1957857e-21,
    ],
    double: [
        8.673617379884035e-19,
        -8.673617379884035e-19,
        4.336808689942028e-19,
        -1.445602896647323e-19,
        3.6140072416055724e-20,
        -7.22801448334061e-21,
        1.2046690855004715e-21,
        -1.7209558078653432e-22,
        2.1511864172707853e-23,
        -2.3902329800759655e-24,
        2.396607361473656e-25,
        -2.1704778768543862e-26,
    ],
};

/// Keeps the power of two normal where the result is subnormal.
const HEADROOM: i32 = 60;

#[inline]
pub fn erf<T: Real>(x: T) -> T {
    let (size, saturates) = (x.abs(), T::either(4.0, 6.0));
    let near = size.fma(ERF_NEAR.at(x * x), size);
    // Squaring twice lets a short polynomial follow the decay, with no exponential.
    let is_inside = if T::IS_DOUBLE {
        x.is_within(saturates)
    } else {
        size < saturates
    };
    let root = ERF_FAR.at(if is_inside { size } else { saturates } - T::ONE);
    let square = root * root;
    let far = square.fma(square.negated(), T::ONE);
    if size >= T::ONE { far } else { near }.copysign(x)
}

#[inline]
pub fn erfc<T: Real>(x: T) -> T {
    let vanishes = T::either(10.125, 27.25);
    let size = if x.abs() > vanishes {
        vanishes
    } else {
        x.abs()
    };

    // x² = r - n ln 2, where the square is not rounded.
    let (ln_2, ln_2_tail) = ln_2::<T>();
    let (whole, n) = (size * size).nearest_whole(T::of(-LOG2_E));
    let r = whole.fma(ln_2_tail, size.fma(size, whole * ln_2));

    let denominator = DENOMINATOR.at(size);
    let root_pi = T::either(1.7724539, 1.772453850905516);
    let slope = denominator.fma(root_pi, NUMERATOR.at(size));
    let scaled = (DECAY.at(r) * denominator).quick_div(size.fma(slope, denominator));
    let tail = scaled * T::power_of_two(n.wrapping_add(HEADROOM));
    if x < T::ZERO { T::of(2.0) - tail } else { tail }
}
