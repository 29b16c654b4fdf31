//! Aggregators, which take a scan's batches without their crossing to Java.

use gyre::compute::{Aggregation, Aggregator, DatePart, Expression, Measure, Operator};
use gyre::{ErrorKind, FieldPath};
use jni::objects::{JByteArray, JIntArray, JObjectArray};

use crate::guard::{Result, entry_points};
use crate::handles::{self, Exclusive};
use crate::reply::Reply;
use crate::request::{COMPARISONS, Request, malformed};
use crate::scan::{BATCH, END, ScanState};
use crate::transfer::Exporter;

/// The core's limit, applied early so that reading a message fits a JVM thread's stack.
const MAX_EXPRESSION_DEPTH: usize = 128;

struct AggregatorState {
    aggregator: Aggregator,
    exporter: Exporter,
}

impl AggregatorState {
    fn with<R>(handle: i64, call: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        handles::get::<Exclusive<Self>>(handle)?.with(call)
    }
}

impl Request<'_> {
    /// What `Aggregation.encode` writes.
    fn aggregation(&mut self) -> Result<Aggregation> {
        Ok(Aggregation {
            keys: self.list(|this| Ok((this.text()?.into(), this.expression()?)))?,
            measures: self.list(|this| Ok((this.text()?.into(), this.measure()?)))?,
            partial_bytes: self.setting()?,
        })
    }

    /// The tags are the ordinals of `Measure.Function`.
    fn measure(&mut self) -> Result<Measure> {
        let function = match self.tag()? {
            0 => return Ok(Measure::Rows),
            1 => Measure::Count,
            2 => Measure::Sum,
            3 => Measure::WrappingSum,
            4 => Measure::Min,
            5 => Measure::Max,
            _ => return Err(malformed()),
        };
        self.expression().map(function)
    }

    fn expression(&mut self) -> Result<Expression> {
        let operands =
            self.nested("expression", MAX_EXPRESSION_DEPTH, |this| this.list(Self::expression))?;
        self.expression_node(operands)
    }

    /// Apart from the recursion, to keep its large frame off the stack. The tags are the
    /// ordinals of `Expression.Node`.
    #[inline(never)]
    fn expression_node(&mut self, operands: Vec<Expression>) -> Result<Expression> {
        use DatePart::{DayOfMonth, DayOfWeek, Month, Quarter, Year};
        use Operator::{Add, Divide, DivideOrNull, Multiply, Remainder, Subtract};
        let mut operands = operands.into_iter();
        let mut next = || operands.next().map(Box::new).ok_or_else(malformed);
        Ok(match self.tag()? {
            0 => Expression::Column(FieldPath(self.list(|this| Ok(this.text()?.into()))?)),
            1 => Expression::Constant(self.literal()?, self.apart(Self::dtype)?),
            2 => {
                let all = [Add, Subtract, Multiply, Divide, DivideOrNull, Remainder];
                Expression::Arithmetic(self.one_of(&all)?, next()?, next()?)
            }
            3 => Expression::Cast(next()?, self.apart(Self::dtype)?),
            4 => Expression::Unscaled(next()?),
            5 => Expression::RoundDown(next()?, self.signed()?),
            6 => {
                let part = self.one_of(&[Year, Quarter, Month, DayOfMonth, DayOfWeek])?;
                Expression::DatePart(part, next()?)
            }
            7 => Expression::If(next()?, next()?, next()?),
            8 => Expression::Coalesce(next()?, next()?),
            9 => Expression::Test(self.apart(Self::filter)?),
            10 => Expression::Compare(self.one_of(&COMPARISONS)?, next()?, next()?),
            11 => Expression::IsNull(next()?),
            12 => Expression::Not(next()?),
            13 => Expression::And(next()?, next()?),
            14 => Expression::Or(next()?, next()?),
            _ => return Err(malformed()),
        })
    }
}

entry_points!(
    fn beginAggregator(env: Env, request: JByteArray<'local>) -> i64 {
        let request = env.convert_byte_array(request)?;
        let mut request = Request::new(&request);
        let (input, aggregation) = (request.dtype()?, request.aggregation()?);
        let budget = request.setting()?.unwrap_or(usize::MAX);
        let aggregator = Aggregator::new(aggregation, &input, budget)?;
        let state = AggregatorState { aggregator, exporter: Exporter::default() };
        Ok(handles::insert(Exclusive::new(state)))
    }

    fn totalsSchema(env: Env, aggregator: i64) -> JByteArray<'local> {
        AggregatorState::with(aggregator, |state| {
            Reply::default().dtype(state.aggregator.dtype()).send(env)
        })
    }

    fn aggregateNext(
        env: Env,
        aggregator: i64,
        scan: i64,
        arrays: JObjectArray<'local>,
        header: JIntArray<'local>,
    ) -> i32 {
        // Thrown only once both states are back in place, since both can go on after it.
        let mut refusal = None;
        let step = AggregatorState::with(aggregator, |AggregatorState { aggregator, .. }| {
            ScanState::with(scan, |state| {
                let step = aggregator.poll(state.batches.scan()?)?;
                state.follow(step, |state| match aggregator.add(state.batches.batch()) {
                    Err(error) if error.kind() == ErrorKind::Arithmetic => {
                        refusal = Some(error);
                        state.export(env, &arrays, &header)
                    }
                    added => Ok(added?),
                })
            })
        })?;
        refusal.map_or(Ok(step), |error| Err(error.into()))
    }

    fn flushTotals(_env: Env, aggregator: i64) -> () {
        AggregatorState::with(aggregator, |state| Ok(state.aggregator.flush()?))
    }

    fn nextTotals(
        env: Env,
        aggregator: i64,
        arrays: JObjectArray<'local>,
        header: JIntArray<'local>,
    ) -> i32 {
        AggregatorState::with(aggregator, |AggregatorState { aggregator, exporter }| {
            let Some(batch) = aggregator.next_batch() else { return Ok(END) };
            exporter.export(env, &batch, None, &arrays, &header).map(|()| BATCH)
        })
    }
);
