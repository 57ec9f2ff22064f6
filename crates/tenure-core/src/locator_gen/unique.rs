//! Picks the candidates that find the wanted elements and no others. The caller asks the page.

use crate::locator::Locator;

/// One of the first few is nearly always unique, and there may be hundreds.
const BATCH_SIZE: usize = 16;

/// The indexes at which `found`, the matches of each candidate, is exactly `wanted`.
pub fn all_unique<Id: PartialEq>(found: &[Vec<Id>], wanted: &[Id]) -> Vec<usize> {
    (0..found.len()).filter(|index| !wanted.is_empty() && found[*index] == wanted).collect()
}

/// The index of the first unique candidate. `query` returns the matches of each given locator.
pub async fn first_unique<Id: PartialEq, E>(
    candidates: impl IntoIterator<Item = &Locator>,
    wanted: &[Id],
    mut query: impl AsyncFnMut(Vec<Locator>) -> Result<Vec<Vec<Id>>, E>,
) -> Result<Option<usize>, E> {
    let candidates: Vec<Locator> = candidates.into_iter().cloned().collect();
    for (number, batch) in candidates.chunks(BATCH_SIZE).enumerate() {
        if let Some(index) = all_unique(&query(batch.to_vec()).await?, wanted).first() {
            return Ok(Some(number * BATCH_SIZE + index));
        }
    }
    tracing::debug!(candidates = candidates.len(), "no locator is unique");
    Ok(None)
}

#[cfg(test)]
#[test]
fn the_page_is_asked_only_until_a_candidate_is_unique() {
    use std::task::{Context, Poll, Waker};

    use crate::locator::LocatorPart::Nth;

    let candidates: Vec<Locator> = (0..100).map(|index| Nth(index).into()).collect();
    let matches =
        |each: &Locator| if matches!(each.0[0], Nth(20..)) { vec![7] } else { vec![7, 8] };
    let mut asked = 0;
    let query = async |batch: Vec<Locator>| {
        asked += batch.len();
        Ok::<_, ()>(batch.iter().map(matches).collect())
    };
    let mut context = Context::from_waker(Waker::noop());
    let first = Box::pin(first_unique(&candidates, &[7], query)).as_mut().poll(&mut context);
    assert_eq!(first, Poll::Ready(Ok(Some(20))));
    assert_eq!(asked, 2 * BATCH_SIZE);
}
