//! Recognizes a request body that holds only GraphQL queries. In doubt, it does not.

use serde_json::Value;

use crate::text::pattern;

pub fn is_query(content_type: &str, body: &str) -> bool {
    match serde_json::from_str(body) {
        Ok(Value::Array(batch)) => !batch.is_empty() && batch.iter().all(is_query_request),
        Ok(request) => is_query_request(&request),
        Err(_) => {
            pattern!(r"(?i)^application/graphql\s*(;|$)").is_match(content_type)
                && has_only_queries(body)
        }
    }
}

/// With any other field, it may be a form that saves a query.
fn is_query_request(request: &Value) -> bool {
    let Some(fields) = request.as_object() else { return false };
    let is_standard =
        |key: &String| matches!(&**key, "query" | "operationName" | "variables" | "extensions");
    fields.keys().all(is_standard) && request["query"].as_str().is_some_and(has_only_queries)
}

/// Whether each definition in the document is a query or a fragment.
fn has_only_queries(document: &str) -> bool {
    let token =
        pattern!(r#"(?s)#[^\r\n]*|"""(?:\\"""|.)*?"""|"(?:\\.|[^"\\])*"|\w+|[^\s,\x{feff}]"#);
    let tokens = token.find_iter(document).map(|found| found.as_str());
    let (mut depth, mut previous) = (0, "");
    for token in tokens.filter(|token| !token.starts_with('#')) {
        let starts_definition = depth == 0 && matches!(previous, "" | "}");
        if starts_definition && !matches!(token, "query" | "fragment" | "{") {
            return false;
        }
        match token {
            // JSON, or a string that never ends.
            _ if token == "\"" || previous == "{" && token.starts_with('"') => return false,
            "{" | "(" => depth += 1,
            "}" | ")" if depth == 0 => return false,
            "}" | ")" => depth -= 1,
            _ => {}
        }
        previous = token;
    }
    depth == 0 && previous == "}"
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn queries_are_recognized_in_each_form() {
        for document in [
            "{ cart { id } }",
            "# mutation {\nquery Cart($by: Order = { id: 1 }) @live { cart(by: $by) { id } }",
            "fragment F on Cart { id } query { cart { ...F } }",
            r#"query { search(for: "} mutation { #", or: """ " } """) { mutation } }"#,
        ] {
            let request = json!({ "operationName": "Cart", "variables": {}, "query": document });
            assert!(is_query("application/json", &request.to_string()), "{document}");
            assert!(is_query("", &json!([request, request]).to_string()), "{document}");
            assert!(is_query("application/graphql; charset=utf-8", document), "{document}");
            assert!(!is_query("text/plain", document), "{document}");
        }
    }

    #[test]
    fn mutations_and_doubtful_bodies_are_not() {
        for body in [
            json!({ "query": "mutation { pay }" }),
            json!({ "query": "# query\nmutation { pay }" }),
            json!({ "query": "query A { a } mutation B { b }", "operationName": "A" }),
            json!({ "query": "mutation { save }", "variables": { "query": "{ a }" } }),
            json!([{ "query": "{ a }" }, { "query": "mutation { pay }" }]),
            json!({ "operationName": "Cart", "extensions": { "persistedQuery": {} } }),
            json!({ "name": "My report", "query": "{ a }" }),
            json!({ "query": "query plans" }),
            json!({ "query": r#"{ "match": 1 }"# }),
            json!({ "query": "{ a" }),
            json!({ "query": "" }),
            json!([]),
        ] {
            assert!(!is_query("application/json", &body.to_string()), "{body}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_string_or_comment_hides_a_mutation(text in r##"[a-z{}()#"\\ ]{0,12}"##) {
            let query = format!("# {text}\n{{ a(b: {}) }}", json!(text));
            let with_mutation = format!("{query} mutation {{ pay }}");
            prop_assert!(has_only_queries(&query));
            prop_assert!(!has_only_queries(&with_mutation));
        }
    }
}
