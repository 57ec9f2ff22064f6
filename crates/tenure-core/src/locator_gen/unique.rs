//! Picks the candidates that find the wanted elements and no others.

use crate::dom::ElementHandle;
use crate::locator::Locator;
use crate::page::Page;

/// One of the first few is nearly always unique, and there may be hundreds.
const BATCH_SIZE: usize = 16;

/// The first occurrence of each item, in order.
pub fn distinct<T: PartialEq>(all: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for each in all {
        if !kept.contains(&each) {
            kept.push(each);
        }
    }
    kept
}

/// The indexes at which `found`, the matches of each candidate, is exactly `wanted`.
pub fn all_unique<Id: PartialEq>(found: &[Vec<Id>], wanted: &[Id]) -> Vec<usize> {
    (0..found.len()).filter(|index| !wanted.is_empty() && found[*index] == wanted).collect()
}

/// The index of the first candidate that matches `wanted` and nothing else.
pub async fn first_unique<P: Page>(
    page: &mut P,
    candidates: impl IntoIterator<Item = &Locator>,
    wanted: &[ElementHandle],
) -> Result<Option<usize>, P::Error> {
    let candidates: Vec<Locator> = candidates.into_iter().cloned().collect();
    for (number, batch) in candidates.chunks(BATCH_SIZE).enumerate() {
        if let Some(index) = all_unique(&page.query(batch).await?, wanted).first() {
            return Ok(Some(number * BATCH_SIZE + index));
        }
    }
    tracing::debug!(candidates = candidates.len(), "no locator is unique");
    Ok(None)
}

#[cfg(test)]
#[test]
fn the_page_is_asked_only_until_a_candidate_is_unique() {
    use crate::locator::LocatorPart::Nth;

    const WANTED: ElementHandle = ElementHandle { context: 0, element: 7 };
    struct CountingPage(usize);
    impl Page for CountingPage {
        type Error = ();

        async fn query(&mut self, batch: &[Locator]) -> Result<Vec<Vec<ElementHandle>>, ()> {
            self.0 += batch.len();
            let count = |each: &Locator| if matches!(each.0[0], Nth(20..)) { 1 } else { 2 };
            Ok(batch.iter().map(|each| vec![WANTED; count(each)]).collect())
        }
    }

    let candidates: Vec<Locator> = (0..100).map(|index| Nth(index).into()).collect();
    let mut page = CountingPage(0);
    let first = first_unique(&mut page, &candidates, &[WANTED]);
    assert_eq!(futures::FutureExt::now_or_never(first), Some(Ok(Some(20))));
    assert_eq!(page.0, 2 * BATCH_SIZE);
}
