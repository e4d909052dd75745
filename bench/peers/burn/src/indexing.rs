//! Operations that move elements: joining, gathering, scattering and padding.

use burn_backend::ops::{FloatTensorOps, IntTensorOps, PadMode};
use burn_backend::tensor::IndexingUpdateOp;
use burn_flex::Flex;

use crate::call::{Call, Result, lacks};
use crate::elementwise::Kind::{self, Float, Int};
use crate::row::{Row, shape};

pub fn prepare(row: &Row) -> Result<Option<Call>> {
    let x = row.x.clone();
    let dim = row.dim_or(0);
    let indexed = || row.input(1).map(|index| (x.clone(), index));
    let updated = || -> Result<_> { Ok((x.clone(), row.input(1)?, row.input(2)?, update(row)?)) };
    Ok(Some(match (row.op.as_str(), Kind::of(x.dtype())) {
        ("cat", kind @ (Float | Int)) => {
            let op = if kind == Float {
                Flex::float_cat
            } else {
                Flex::int_cat
            };
            let parts: Vec<_> = row.inputs.iter().flatten().cloned().collect();
            Call::one((parts, dim?), move |(parts, dim)| op(parts, dim))
        }
        ("gather", Float) => Call::one((indexed()?, dim?), |((x, index), dim)| {
            Flex::float_gather(dim, x, index)
        }),
        ("gather", Int) => Call::one((indexed()?, dim?), |((x, index), dim)| {
            Flex::int_gather(dim, x, index)
        }),
        ("index_select", Float) => Call::one((indexed()?, dim?), |((x, index), dim)| {
            Flex::float_select(x, dim, index)
        }),
        ("index_select", Int) => Call::one((indexed()?, dim?), |((x, index), dim)| {
            Flex::int_select(x, dim, index)
        }),
        ("gather_nd", Float) => Call::one(indexed()?, |(x, index)| Flex::float_gather_nd(x, index)),
        ("scatter", Float) => Call::one((updated()?, dim?), |((x, index, src, update), dim)| {
            Flex::float_scatter(dim, x, index, src, update)
        }),
        ("index_assign", Float) => {
            Call::one((updated()?, dim?), |((x, index, src, update), dim)| {
                Flex::float_select_assign(x, dim, index, src, update)
            })
        }
        ("scatter_nd", Float) => Call::one(updated()?, |(x, index, src, update)| {
            Flex::float_scatter_nd(x, index, src, update)
        }),
        ("pad", Float) => pad(row)?,
        _ => return Ok(None),
    }))
}

fn update(row: &Row) -> Result<IndexingUpdateOp> {
    Ok(match row.attrs.reduce.as_deref().unwrap_or("assign") {
        "assign" => IndexingUpdateOp::Assign,
        "add" => IndexingUpdateOp::Add,
        "mul" => IndexingUpdateOp::Mul,
        "min" => IndexingUpdateOp::Min,
        "max" => IndexingUpdateOp::Max,
        other => return lacks(format!("no reduce {other:?}")),
    })
}

fn pad(row: &Row) -> Result<Call> {
    let mode = match row.attrs.mode.as_deref().unwrap_or("constant") {
        "constant" => PadMode::Constant(row.attrs.value),
        "reflect" => PadMode::Reflect,
        "replicate" => PadMode::Edge,
        other => return lacks(format!("no padding mode {other:?}")),
    };
    let mut pads = vec![(0, 0); shape(&row.x).len().saturating_sub(row.attrs.pads.len())];
    pads.extend(&row.attrs.pads);
    Ok(Call::one(row.x.clone(), move |x| {
        Flex::float_pad(x, &pads, mode)
    }))
}
