// The admin's frame and its list of pipelines.

import { Alert, AppBar, Box, Button, CssBaseline, List, ListItem, Toolbar, Typography } from '@mui/material';
import { useState } from 'react';
import { createRoot } from 'react-dom/client';
import { Editor } from './editor.jsx';

/** @param {{ saved: string, onNew: () => void }} props */
function Pipelines({ saved, onNew }) {
  return (
    <>
      <Typography variant="h5" component="h1">Pipelines</Typography>
      {saved && <Alert severity="success" role="status">Pipeline saved</Alert>}
      <Button variant="contained" onClick={onNew} data-on-path="new">New pipeline</Button>
      <Button>Import pipeline</Button>
      <List>
        {['Customers to analytics', 'Weekly report', saved].filter(Boolean).map((name) => (
          <ListItem key={name} secondaryAction={<Button>Edit</Button>}>{name}</ListItem>
        ))}
      </List>
    </>
  );
}

function Admin() {
  const [editing, setEditing] = useState(false);
  const [saved, setSaved] = useState('');

  /** @param {string} name */
  function showSaved(name) {
    setSaved(name);
    setEditing(false);
  }

  return (
    <>
      <CssBaseline />
      <AppBar position="static">
        <Toolbar variant="dense" component="nav">
          {['Pipelines', 'Connections', 'Runs', 'Settings'].map((name) => (
            <Button key={name} color="inherit" href={`#${name.toLowerCase()}`}>{name}</Button>
          ))}
        </Toolbar>
      </AppBar>
      <Box component="main" sx={{ p: 2 }}>
        {editing ? <Editor onSaved={showSaved} /> : <Pipelines saved={saved} onNew={() => setEditing(true)} />}
      </Box>
    </>
  );
}

createRoot(/** @type {HTMLElement} */ (document.getElementById('root'))).render(<Admin />);
