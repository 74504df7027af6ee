//! TPC-H's queries 1 and 6, and their answers computed row by row.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use warpfold::HostColumn;
use warpfold::query::{Literal, Query, Type, col, count, lit};

use super::reference::{Cells, each_row_group};

/// In days since 1970: 1998-09-02, and the year 1994.
const LAST_SHIPPED: i32 = 10_471;
const YEAR: std::ops::Range<i32> = 8766..9131;

#[derive(Clone, Copy)]
pub enum Tpch {
    One,
    Six,
}

/// Each row's keys, and its numbers without their scales.
type Rows = Vec<(Vec<Vec<u8>>, Vec<i128>)>;

impl Tpch {
    pub const fn columns(self) -> &'static [&'static str] {
        const ALL: &[&str] = &[
            "l_quantity",
            "l_extendedprice",
            "l_discount",
            "l_shipdate",
            "l_tax",
            "l_returnflag",
            "l_linestatus",
        ];
        match self {
            Self::One => ALL,
            Self::Six => ALL.split_at(4).0,
        }
    }

    pub fn query(self, lineitem: &Query) -> warpfold::Result<Query> {
        let [quantity, price, discount, shipped] = [0, 1, 2, 3].map(|at| col(self.columns()[at]));
        let day = |days: i32| Literal::stored(days.into(), Type::DATE);
        if let Self::Six = self {
            let in_year = shipped.ge(day(YEAR.start)).and(shipped.lt(day(YEAR.end)));
            let usual = discount.between(Literal::decimal(5, 2)?, Literal::decimal(7, 2)?);
            let kept = lineitem.filter(in_year.and(usual).and(quantity.lt(24)))?;
            return kept.aggregate([price.times(discount).sum()]);
        }
        let keys = || [col("l_returnflag"), col("l_linestatus")];
        let discounted = price.times(lit(1).minus(discount.clone()));
        let charge = discounted.times(lit(1).plus(col("l_tax")));
        let sums = [&quantity, &price, &discounted, &charge].map(|value| value.sum());
        let means = [&quantity, &price, &discount].map(|value| value.mean());
        let groups = lineitem.filter(shipped.le(day(LAST_SHIPPED)))?.group_by(keys());
        groups.aggregate(sums.into_iter().chain(means).chain([count()]))?.order_by(keys())
    }

    pub fn check(self, lineitem: &Path, answer: &[HostColumn]) -> Result<()> {
        let (keys, numbers) = answer.split_at(if let Self::One = self { 2 } else { 0 });
        let number = |column: &HostColumn, row| match column.bytes(row) {
            Some(bytes @ [_, _, _, _, _, _, _, _]) => {
                Ok(i64::from_le_bytes(bytes.try_into()?).into())
            }
            bytes => Ok(i128::from_le_bytes(bytes.unwrap_or_default().try_into()?)),
        };
        let row = |row| {
            let keys = keys.iter().map(|key| key.bytes(row).unwrap_or_default().into()).collect();
            Ok((keys, numbers.iter().map(|of| number(of, row)).collect::<Result<_>>()?))
        };
        let found = (0..answer[0].rows()).map(row).collect::<Result<Rows>>()?;
        let expected = self.expected(lineitem)?;
        ensure!(found == expected, "it is {found:?}, not {expected:?}");
        Ok(())
    }

    fn expected(self, lineitem: &Path) -> Result<Rows> {
        let mut totals = BTreeMap::new();
        for (keys, own) in
            each_row_group(lineitem, self.columns(), |_, of| self.totals(of))?.concat()
        {
            add(totals.entry(keys).or_default(), &own);
        }
        let finish = |totals: Vec<i128>| match totals[..] {
            [quantity, price, discounted, charge, discount, rows] => {
                // A mean has four more places, and is rounded half up.
                let means =
                    [quantity, price, discount].map(|sum| (sum * 20_000 + rows) / (2 * rows));
                [&[quantity, price, discounted, charge][..], &means, &[rows]].concat()
            }
            _ => totals,
        };
        Ok(totals.into_iter().map(|(keys, totals)| (keys, finish(totals))).collect())
    }

    fn totals(self, columns: &[Cells]) -> Result<Rows> {
        use Cells::{Ints, Longs};
        let [Longs(quantities), Longs(prices), Longs(discounts), Ints(shipped), rest @ ..] =
            columns
        else {
            bail!("the columns have unexpected types");
        };
        let mut totals = BTreeMap::<Vec<&[u8]>, _>::new();
        for (row, day) in shipped.iter().enumerate() {
            let [quantity, price, discount] =
                [quantities, prices, discounts].map(|values| i128::from(values[row]));
            match rest {
                [Longs(taxes), flag, status] if *day <= LAST_SHIPPED => {
                    let discounted = price * (100 - discount);
                    let charge = discounted * (100 + i128::from(taxes[row]));
                    let own = totals.entry(vec![flag.bytes(row), status.bytes(row)]).or_default();
                    add(own, &[quantity, price, discounted, charge, discount, 1]);
                }
                [] if YEAR.contains(day) && (5..=7).contains(&discount) && quantity < 2400 => {
                    add(totals.entry(Vec::new()).or_default(), &[price * discount]);
                }
                _ => {}
            }
        }
        let owned = |keys: Vec<&[u8]>| keys.into_iter().map(Vec::from).collect();
        Ok(totals.into_iter().map(|(keys, totals)| (owned(keys), totals)).collect())
    }
}

fn add(totals: &mut Vec<i128>, values: &[i128]) {
    totals.resize(values.len(), 0);
    totals.iter_mut().zip(values).for_each(|(total, value)| *total += value);
}
