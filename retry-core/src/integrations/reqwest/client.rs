//! The async client.

use super::HttpError;
use super::body::{self, Excerpt};
use super::exchange::{Exchange, is_success};
use super::guard::{self, Misuse, Owner};
use reqwest::{Client, ClientBuilder, Request, RequestBuilder, Response};

/// The body of `with_redirects`, for the `Client` that is in scope. reqwest's two builders share no trait.
macro_rules! build_client {
    ($builder:ident) => {{
        #[allow(unused_imports, reason = "it is used only if reqwest has no TLS")]
        use guard::WithoutTls;
        static STARTER: std::sync::OnceLock<Client> = std::sync::OnceLock::new();

        let client = $builder.retry(reqwest::retry::never()).build()?;
        let starter = guard::starter(&STARTER, || {
            let never_connect = tower_layer::layer_fn(guard::NeverConnect);
            Client::builder().no_proxy().tls_certs_only([]).connector_layer(never_connect).build()
        })?;
        Ok(Self { client, starter, owner: Owner::new(), may_redirect: true })
    }};
}

/// Writes the methods that start a request, for the `RequestBuilder` and the `mark` that are in scope.
macro_rules! request_starters {
    () => {
        request_starters!(get GET, head HEAD, post POST, put PUT, patch PATCH, delete DELETE);
    };
    ($($name:ident $method:ident),*) => {
        /// Starts a request. Finish it as usual, and pass it to [`send`](Self::send). The request's
        /// own `send` method fails, and sends nothing.
        pub fn request(&self, method: http::Method, url: impl reqwest::IntoUrl) -> RequestBuilder {
            let builder = self.starter.request(method, url);
            // A builder that cannot be cloned or marked has a bad URL, which `send` will report.
            match builder.try_clone().and_then(|it| mark(it.build().ok()?, self.owner)) {
                Some(request) => RequestBuilder::from_parts(self.starter.clone(), request),
                None => builder,
            }
        }

        $(
            #[doc = concat!("Starts a ", stringify!($method), " request, for [`send`](Self::send).")]
            pub fn $name(&self, url: impl reqwest::IntoUrl) -> RequestBuilder {
                self.request(http::Method::$method, url)
            }
        )*
    };
}
#[cfg(feature = "reqwest-blocking")]
pub(super) use {build_client, request_starters};

/// A reqwest client that sends each request exactly as often as it is asked to.
///
/// It retries nothing itself. It gives the retrying function around it an [`HttpError`] that says
/// whether another attempt is useful and safe. Clones share one pool of connections.
#[derive(Clone)]
pub struct HttpClient {
    client: Client,
    starter: &'static Client,
    owner: Owner,
    may_redirect: bool,
}

impl HttpClient {
    /// Builds the client. It follows no redirect and leaves out reqwest's own retries, whatever the
    /// builder says, because either would send requests that no error tells of. To follow redirects, see
    /// [`with_redirects`](Self::with_redirects).
    ///
    /// # Errors
    ///
    /// It fails if [`ClientBuilder::build`] does.
    ///
    /// # Panics
    ///
    /// With reqwest's feature `rustls-no-provider`, if no crypto provider is installed for the process.
    pub fn new(builder: ClientBuilder) -> reqwest::Result<Self> {
        let client = Self::with_redirects(builder.redirect(reqwest::redirect::Policy::none()))?;
        Ok(Self { may_redirect: false, ..client })
    }

    /// Builds a client that keeps the builder's redirect policy, as for a download.
    ///
    /// Every failure of a request is then in doubt, because it may have come after a redirect from one
    /// that took effect. So a POST or a PATCH without a key is never sent again.
    ///
    /// reqwest drops `Authorization` and cookies on the way to another origin. It does send on a secret
    /// in any other header, such as `X-Api-Key`.
    ///
    /// # Errors
    ///
    /// It fails as [`new`](Self::new) does.
    ///
    /// # Panics
    ///
    /// Where `new` does.
    pub fn with_redirects(builder: ClientBuilder) -> reqwest::Result<Self> {
        build_client!(builder)
    }

    request_starters!();

    /// Sends the request once, and gives the response if its status is 2xx, 101 or 304.
    ///
    /// A POST or a PATCH is safe to repeat only if the request itself has an `Idempotency-Key`
    /// header. Without one, the retrying calls around it do not run again once it may have arrived,
    /// even if it succeeded and something after it failed. A function that writes
    /// `idempotent = true` lifts this.
    ///
    /// # Errors
    ///
    /// | failure | retried | effect |
    /// | --- | --- | --- |
    /// | no connection, or a stream that HTTP/2 refused | yes | none |
    /// | a bad URL or header, a rejected certificate, https without TLS | no | none |
    /// | a request that another client started | no | none |
    /// | a timeout or a lost connection | yes | in doubt |
    /// | 409, if the request has a key | yes | in doubt |
    /// | a 400 or 422 whose body speaks of idempotency, as for a reused key | no | in doubt |
    /// | 408, 499, a redirect, a 5xx | as in [`http::verdict`](crate::http::verdict) | in doubt |
    /// | any other 4xx | as in [`http::verdict`](crate::http::verdict) | none |
    ///
    /// On a client [`with_redirects`](Self::with_redirects), all of these are in doubt once the request has gone to reqwest.
    ///
    /// A failed status stands even if its body stalls. The client waits for that body for one second, or until
    /// `timeout_s` runs out. A 400 or 422 to a keyed request is in doubt if its body did not arrive whole.
    ///
    /// Another client's request is refused because this one would add its own credentials to it.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response, HttpError> {
        match unmark(request.build().map_err(HttpError::unbuilt)?)? {
            (request, Some(owner)) if owner == self.owner => self.exchange(request).await,
            _ => Err(HttpError::misused(Misuse::OtherClient)),
        }
    }

    /// [`send`](Self::send) for a request that is already built, such as one that you have signed.
    /// It adds this client's default headers.
    ///
    /// # Errors
    ///
    /// They are those of `send`, but only a request of another `HttpClient` is refused.
    pub async fn execute(&self, request: Request) -> Result<Response, HttpError> {
        match unmark(request)? {
            (_, Some(owner)) if owner != self.owner => Err(HttpError::misused(Misuse::OtherClient)),
            (request, _) => self.exchange(request).await,
        }
    }

    async fn exchange(&self, request: Request) -> Result<Response, HttpError> {
        let exchange = Exchange::begin(request.method(), request.headers(), self.may_redirect);
        match self.client.execute(request).await {
            Err(error) => Err(exchange.unanswered(error)),
            Ok(mut response) if !is_success(response.status()) => {
                let body = Excerpt::read(&mut response).await;
                Err(exchange.failed(&response, body))
            }
            Ok(response) if exchange.is_repeatable() => {
                let url = response.url().clone();
                Ok(body::repeatable::<reqwest::Body>(response.into(), url).into())
            }
            Ok(response) => Ok(response),
        }
    }
}

/// Puts the owner among the request's extensions, which reqwest shows only in an `http::Request`.
fn mark(request: Request, owner: Owner) -> Option<Request> {
    let url = request.url().clone();
    let mut request = http::Request::<reqwest::Body>::try_from(request).ok()?;
    request.extensions_mut().insert(owner);
    let mut request = Request::try_from(request).ok()?;
    // The conversions drop the URL's fragment, and add an empty body.
    (*request.url_mut(), *request.body_mut()) = (url, None);
    Some(request)
}

fn unmark(mut request: Request) -> Result<(Request, Option<Owner>), HttpError> {
    let (url, body) = (request.url().clone(), request.body_mut().take());
    let mut request =
        http::Request::<reqwest::Body>::try_from(request).map_err(HttpError::unbuilt)?;
    let owner = request.extensions_mut().remove();
    let mut request = Request::try_from(request).map_err(HttpError::unbuilt)?;
    (*request.url_mut(), *request.body_mut()) = (url, body);
    Ok((request, owner))
}

/// It leaves out the default headers, which can hold secrets.
impl core::fmt::Debug for HttpClient {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("HttpClient").finish_non_exhaustive()
    }
}
