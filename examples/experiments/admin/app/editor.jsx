// The form for a new pipeline.

import { Button, Checkbox, FormControlLabel, Stack, TextField, Typography } from '@mui/material';
import { useState } from 'react';
import { Canvas } from './canvas.jsx';
import { ConnectionPicker } from './connection-picker.jsx';
import { design, placeholder } from './design.jsx';

const BLANK = { name: '', description: '', source: '', destination: '', fallback: '', condition: '', notify: 'false' };

/** @param {{ onSaved: (name: string) => void }} props */
export function Editor({ onSaved }) {
  const [values, setValues] = useState(BLANK);
  const [stages, setStages] = useState(/** @type {Record<string, string>} */ ({}));
  const [edges, setEdges] = useState(/** @type {import('./canvas.jsx').Edge[]} */ ([]));

  /** @type {(field: keyof BLANK) => (value: string) => void} */
  const setter = (field) => (value) => setValues((old) => ({ ...old, [field]: value }));

  /** @type {(field: keyof BLANK, label: string, hint: string) => import('react').ReactNode} */
  const textField = (field, label, hint) => (
    <TextField
      fullWidth
      size="small"
      label={label}
      placeholder={placeholder(hint)}
      value={values[field]}
      onChange={(event) => setter(field)(event.target.value)}
      slotProps={{ htmlInput: { 'data-on-path': field } }}
    />
  );

  /** @type {(stage: string, label: string, content: string) => import('react').ReactNode} */
  const addButton = (stage, label, content) => (
    <Button
      variant="outlined"
      disabled={!content}
      onClick={() => setStages((old) => ({ ...old, [stage]: content }))}
      data-on-path={stage}
    >
      {label}
    </Button>
  );

  async function save() {
    const body = new URLSearchParams({ ...values, edges: edges.map(({ id }) => id).sort().join(' ') });
    const response = await fetch('/api/pipelines', { method: 'POST', body });
    if (response.ok) onSaved(values.name);
  }

  return (
    <Stack spacing={2}>
      <Typography variant="h5" component="h1">Create a pipeline</Typography>
      <Stack direction="row" spacing={2}>
        {textField('name', 'Pipeline name', 'Untitled')}
        {textField('description', 'Description', 'Describe this pipeline')}
      </Stack>
      <Stack direction="row" spacing={2}>
        <ConnectionPicker
          label="Source connection"
          hint="Select a source"
          wanted="Orders database"
          onPick={setter('source')}
        />
        {design.thirdCombobox && (
          <ConnectionPicker label="Fallback connection" hint="Select a fallback" onPick={setter('fallback')} />
        )}
        <ConnectionPicker
          label={design.reworded ? 'Target connection' : 'Destination connection'}
          hint="Select a destination"
          wanted="Finance warehouse"
          onPick={setter('destination')}
        />
      </Stack>
      {textField('condition', 'Filter condition', 'Enter a condition')}
      <Stack direction="row" spacing={1}>
        {addButton('extract', 'Add extract stage', values.source)}
        {addButton('filter', 'Add filter stage', values.condition)}
        {addButton('load', 'Add load stage', values.destination)}
        <Button>Auto layout</Button>
      </Stack>
      <Canvas stages={stages} edges={edges} onConnect={(edge) => setEdges((old) => [...old, edge])} />
      <Stack direction="row" spacing={1}>
        <FormControlLabel
          label="Notify me on failure"
          control={<Checkbox onChange={(_event, checked) => setter('notify')(String(checked))} />}
          data-on-path="notify"
        />
        <FormControlLabel label="Start paused" control={<Checkbox />} />
        <Button>Cancel</Button>
        <Button>Save as draft</Button>
        <Button variant="contained" disabled={edges.length < 2} onClick={save} data-on-path="save">
          Save pipeline
        </Button>
      </Stack>
    </Stack>
  );
}
