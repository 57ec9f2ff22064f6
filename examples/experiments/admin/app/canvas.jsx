// The pipeline's stages, which are connected by dragging from one handle to another.

import { Box, Paper } from '@mui/material';
import { Background, Controls, Handle, Position, ReactFlow } from '@xyflow/react';
import '@xyflow/react/style.css';
import { useMemo } from 'react';

/** @typedef {import('@xyflow/react').Edge} Edge */

const ORDER = ['extract', 'filter', 'load'];
const HANDLE_STYLE = { width: 12, height: 12 };

/** @param {import('@xyflow/react').NodeProps} props */
function Stage({ id, data }) {
  return (
    <Paper variant="outlined" sx={{ p: 1.5, width: 200 }}>
      {id !== 'extract' && (
        <Handle type="target" position={Position.Left} style={HANDLE_STYLE} data-on-path={`${id}-in`} />
      )}
      {String(data.label)}
      {id !== 'load' && (
        <Handle type="source" position={Position.Right} style={HANDLE_STYLE} data-on-path={`${id}-out`} />
      )}
    </Paper>
  );
}

const NODE_TYPES = { stage: Stage };

/** @param {{ stages: Record<string, string>, edges: Edge[], onConnect: (edge: Edge) => void }} props */
export function Canvas({ stages, edges, onConnect }) {
  const nodes = useMemo(
    () =>
      Object.entries(stages).map(([id, label]) => ({
        id,
        type: 'stage',
        data: { label },
        position: { x: 100 + 340 * ORDER.indexOf(id), y: 90 },
      })),
    [stages],
  );
  return (
    <Box sx={{ height: 240, border: 1, borderColor: 'divider' }}>
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        onConnect={({ source, target }) => onConnect({ id: `${source}>${target}`, source, target })}
      >
        <Background />
        <Controls />
      </ReactFlow>
    </Box>
  );
}
