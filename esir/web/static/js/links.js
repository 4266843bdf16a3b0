// The page's addresses. A view's state is in its address, so reloading and going back work.

export const link = (view, params = {}) => `#/${view}?${new URLSearchParams(params)}`;

export const reviewLink = ({ name, screening }) => link(screening ? "screening" : "feedback", { name });

export function here() {
  const [, view, query] = location.hash.match(/^#\/(\w+)\??(.*)$/) ?? [];
  return { view, params: new URLSearchParams(query) };
}
