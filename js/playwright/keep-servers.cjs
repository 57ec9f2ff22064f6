// A global setup that keeps the project's web servers running until its standard input closes.

module.exports = async () => {
  console.log('tenure: serving');
  await new Promise((closed) => process.stdin.on('close', closed).resume());
};
