// An Autocomplete that fetches its options when it first opens.

import { Autocomplete, CircularProgress, TextField } from '@mui/material';
import { useState } from 'react';
import { placeholder } from './design.jsx';

/**
 * @param {object} props
 * @param {string} props.label
 * @param {string} props.hint
 * @param {string} [props.wanted] The option that the flow picks. Without one, the picker is a distractor.
 * @param {(connection: string) => void} props.onPick
 */
export function ConnectionPicker({ label, hint, wanted, onPick }) {
  const [options, setOptions] = useState(/** @type {string[]} */ ([]));
  const [loading, setLoading] = useState(false);

  async function load() {
    if (loading || options.length) return;
    setLoading(true);
    setOptions(await (await fetch('/api/connections')).json());
    setLoading(false);
  }

  return (
    <Autocomplete
      fullWidth
      size="small"
      options={options}
      loading={loading}
      onOpen={load}
      onChange={(_event, connection) => onPick(connection ?? '')}
      renderOption={({ key, ...props }, option) => (
        <li key={key} {...props} data-on-path={option === wanted ? 'option' : undefined}>{option}</li>
      )}
      renderInput={({ slotProps, ...props }) => (
        <TextField
          {...props}
          label={label}
          placeholder={placeholder(hint)}
          slotProps={{
            ...slotProps,
            // Only the input is on the path: the "Open" button beside it counts as a wrong click.
            htmlInput: { ...slotProps.htmlInput, 'data-on-path': wanted },
            input: {
              ...slotProps.input,
              endAdornment: <>{loading && <CircularProgress size={16} />}{slotProps.input.endAdornment}</>,
            },
          }}
        />
      )}
    />
  );
}
