//! Serves burn-flex to Kiln's benchmark harness: one JSON request a line in, one answer out.

mod call;
mod elementwise;
mod indexing;
mod layers;
mod reduction;
mod row;
mod spatial;
mod storage;

use std::hint::black_box;
use std::io::{self, BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};

use call::{Call, Refusal, Result, lacks};
use row::{Attrs, Row};
use storage::Input;

/// The release that Cargo.toml pins.
const VERSION: &str = "0.23.0-pre.1";

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "lowercase")]
enum Request {
    Hello,
    Load {
        op: String,
        attrs: Option<Box<Attrs>>,
        inputs: Vec<Option<Input>>,
        results: String,
    },
    Time {
        calls: u64,
        #[serde(default)]
        warm_up: u64,
    },
}

fn main() -> io::Result<()> {
    let mut loaded = None;
    let mut stdout = io::stdout().lock();
    for line in io::stdin().lock().lines() {
        let line = line?;
        // Burn reports bad arguments by panicking, and the peer has to outlive them.
        let answer = match catch_unwind(AssertUnwindSafe(|| serve(&line, &mut loaded))) {
            Ok(Ok(answer)) => answer,
            Ok(Err(Refusal::Lacks(why))) => json!({ "lacks": why }),
            Ok(Err(Refusal::Error(why))) => json!({ "error": why }),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
                json!({ "error": format!("panic: {}", text.unwrap_or("no message")) })
            }
        };
        writeln!(stdout, "{answer}")?;
    }
    Ok(())
}

fn serve(line: &str, loaded: &mut Option<Call>) -> Result<Value> {
    match serde_json::from_str(line)? {
        Request::Hello => Ok(json!({
            "version": VERSION,
            "notes": "features rayon, simd, x86-v4, fft; native CPU; backend called directly",
        })),
        Request::Load {
            op,
            attrs,
            inputs,
            results,
        } => {
            *loaded = None;
            let call = prepare(&Row::new(op, *attrs.unwrap_or_default(), &inputs)?)?;
            let mut described = Vec::new();
            for (i, result) in call.run().into_iter().flatten().enumerate() {
                described.push(storage::write(
                    result,
                    call.shape(),
                    &format!("{results}{i}"),
                )?);
            }
            *loaded = Some(call);
            Ok(json!({ "results": described }))
        }
        Request::Time { calls, warm_up } => {
            let call = loaded.as_ref().ok_or("no row is loaded")?;
            let repeat = |times| {
                for _ in 0..times {
                    black_box(call.run());
                }
            };
            repeat(warm_up);
            let start = Instant::now();
            repeat(calls);
            Ok(json!({ "ns": u64::try_from(start.elapsed().as_nanos())? }))
        }
    }
}

/// Asks each family of operations in turn for the row's call.
fn prepare(row: &Row) -> Result<Call> {
    let families = [
        elementwise::prepare,
        reduction::prepare,
        indexing::prepare,
        layers::prepare,
        spatial::prepare,
    ];
    for family in families {
        if let Some(call) = family(row)? {
            return Ok(call);
        }
    }
    lacks(format!(
        "no mapping of {} on {} to burn-flex",
        row.op,
        storage::dtype_name(row.x.dtype())
    ))
}
