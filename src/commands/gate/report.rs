//! `gate-result.json`, which is also the gate's JSON output. Its shape is a fixed contract.

use serde_json::{Value, json};

use super::oracle::{CheckStatus, OracleCheck};
use super::{GateResult, GateStatus};

impl GateResult {
    pub fn to_json(&self) -> Value {
        let status = match self.status {
            GateStatus::Passed => "passed",
            GateStatus::Failed => "failed",
            GateStatus::Blocked => "blocked",
        };
        let mut json = json!({
            "schemaVersion": 1,
            "runId": self.run_id,
            "target": self.target,
            "buildId": self.build_id,
            "passed": self.passed,
            "status": status,
            "reasons": self.reasons,
            "checks": Value::from_iter(self.checks.iter().map(check_json)),
            "startedAt": self.started_at,
            "finishedAt": self.finished_at,
        });
        if let Some(execution) = &self.execution {
            json["execution"] = json!({
                "command": execution.command,
                "code": execution.code,
                "signal": execution.signal,
                "timedOut": execution.timed_out,
                "launchError": execution.launch_error,
                "forcedSettlement": execution.forced_settlement,
                "outputTruncated": execution.output_truncated,
            });
        }
        json["warnings"] = json!(self.warnings);
        json["model"] = json!(self.model);
        json
    }
}

fn check_json(OracleCheck { id, status, observed, evidence }: &OracleCheck) -> Value {
    let status = match status {
        CheckStatus::Passed => "passed",
        CheckStatus::Failed => "failed",
    };
    json!({ "id": id, "status": status, "observed": observed, "evidence": evidence })
}
