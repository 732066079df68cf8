//! TPC-H queries 1 and 6, each in one pass and in exact integers: `tpch [ROWS]`.

use host::prelude::*;

// Dates are days from 1992-01-01, prices are cents, and discounts and taxes are percentages.
pub const YEAR_1994: std::ops::Range<i16> = 731..1096;
pub const SEPTEMBER_2_1998: i16 = 2436;
const JUNE_17_1995: i16 = 1263;
/// Each return flag with each line status.
pub const GROUPS: [&str; 6] = ["A F", "A O", "N F", "N O", "R F", "R O"];

/// The ship date, quantity, price, discount, tax, return flag and line status.
pub type Row = (i16, u8, i32, u8, u8, u8, u8);
/// Sums of quantity, price, discounted price, charge and discount, and the count for their means.
pub type Totals = [i64; 6];

pub fn group_and_totals((_, quantity, price, discount, tax, flag, status): Row) -> (u32, Totals) {
    let discounted = i64::from(price * i32::from(100 - discount));
    let charge = discounted * i64::from(100 + tax);
    let (quantity, price, discount) = (quantity.into(), price.into(), discount.into());
    let totals = [quantity, price, discounted, charge, discount, 1];
    (u32::from(2 * flag + status), totals)
}

pub fn add(a: Totals, b: Totals) -> Totals {
    std::array::from_fn(|i| a[i] + b[i])
}

#[gpu]
pub fn q1(
    ship: &[i16],
    quantity: &[u8],
    price: &[i32],
    discount: &[u8],
    tax: &[u8],
    flag: &[u8],
    status: &[u8],
) -> Buffer<Totals> {
    (ship, quantity, price, discount, tax, flag, status)
        .gpu_iter()
        .filter(|&(ship, ..)| ship <= SEPTEMBER_2_1998)
        .map(group_and_totals)
        .groups(GROUPS.len())
        .reduce([0; 6], add)
}

#[gpu]
pub fn q6(ship: &[i16], quantity: &[u8], price: &[i32], discount: &[u8]) -> i64 {
    (ship, quantity, price, discount)
        .gpu_iter()
        .filter(|&(ship, quantity, ..)| YEAR_1994.contains(&ship) && quantity < 24)
        .filter(|(.., discount)| (5..=7).contains(discount))
        .map(|(_, _, price, discount)| price * i32::from(discount))
        .sum()
}

/// Random line items, the same ones each time.
pub fn line_items(rows: usize) -> impl Iterator<Item = Row> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..rows).map(move |_| {
        let (ship, quantity) = (random.i16(0..2406) + random.i16(1..=121), random.u8(1..=50));
        let price = i32::from(quantity) * random.i32(90_000..210_000);
        let is_received = ship + random.i16(1..=30) <= JUNE_17_1995;
        let flag = if is_received { 2 * random.u8(0..2) } else { 1 };
        let (discount, tax) = (random.u8(0..=10), random.u8(0..=8));
        let status = u8::from(ship > JUNE_17_1995);
        (ship, quantity, price, discount, tax, flag, status)
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let stream = Device::auto().stream()?;
    let device = stream.device();
    let usual = if device.is_gpu() { 60_000_000 } else { 20_000 };
    let rows = std::env::args().nth(1).map_or(Ok(usual), |n| n.parse())?;
    assert!(rows <= 400_000_000, "more rows could overflow the charge");

    let columns: (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
        line_items(rows).collect();
    let (ship, quantity) = (&stream.upload(&columns.0)?, &stream.upload(&columns.1)?);
    let (price, discount) = (&stream.upload(&columns.2)?, &stream.upload(&columns.3)?);
    let (tax, flag) = (&stream.upload(&columns.4)?, &stream.upload(&columns.5)?);
    let status = &stream.upload(&columns.6)?;

    let groups = q1(&stream, ship, quantity, price, discount, tax, flag, status)?;
    let groups = stream.download(&groups)?;
    let revenue = q6(&stream, ship, quantity, price, discount)?;
    for (name, totals) in GROUPS.iter().zip(&groups).filter(|(_, sums)| sums[5] > 0) {
        println!("query 1, {name}: {totals:?}");
    }
    println!("query 6: {revenue}");

    let mut expected = (vec![[0; 6]; GROUPS.len()], 0);
    for row @ (ship, quantity, price, discount, ..) in line_items(rows) {
        if ship <= SEPTEMBER_2_1998 {
            let (group, totals) = group_and_totals(row);
            expected.0[group as usize] = add(expected.0[group as usize], totals);
        }
        if YEAR_1994.contains(&ship) && quantity < 24 && (5..=7).contains(&discount) {
            expected.1 += i64::from(price) * i64::from(discount);
        }
    }
    assert_eq!((groups, revenue), expected);
    println!("verified {rows} rows on {}", device.info().name);
    Ok(())
}
