import { clicking } from '../app.mjs';

const SEED = `
import optuna
def loss(trial):
    return (trial.suggest_float('rate', 0, 1) - 0.3) ** 2 + trial.suggest_int('depth', 1, 5)
for name in ['ranking', 'pricing', 'routing']:
    sampler = optuna.samplers.RandomSampler(seed=1)
    optuna.create_study(study_name=name, storage='sqlite:///studies.db', sampler=sampler).optimize(loss, n_trials=5)`;
const STUDY = '/dashboard/studies/1';

/** @type {import('../app.mjs').App} */
export default {
  kind: 'react',
  language: 'en',
  heldOut: false,
  port: 18408,
  old: { version: '0.10.0', asOf: '2023-06-15', python: '3.9', pypi: ['optuna-dashboard==0.10.0'] },
  new: { version: '0.19.0', asOf: '2025-09-01', python: '3.11', pypi: ['optuna-dashboard==0.19.0'] },
  async start(site) {
    await site.run('python', '-c', SEED);
    await site.serve('optuna-dashboard', '--host', site.host, '--port', site.port, 'sqlite:///studies.db');
  },
  pages: {
    studies: clicking('/dashboard', 'input'),
    create: clicking('/dashboard', 'button:has-text("Create")'),
    rename: clicking('/dashboard', '[aria-label="rename study"]'),
    delete: clicking('/dashboard', '[aria-label="delete study"]'),
    trials: clicking(`${STUDY}/trials`, 'text=Trial 1'),
    table: clicking(`${STUDY}/trialTable`, 'tbody td'),
    note: clicking(`${STUDY}/note`, '[data-testid=EditIcon]'),
  },
};
